export { summarizeArguments } from './summary.js';
