export { type Folds, PayloadFolds, useFolds } from './folds.js';
export { LongText } from './long-text.js';
export { useReveal } from './reveal.js';
export { Value } from './value.js';
