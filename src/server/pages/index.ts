export { AppPages } from './app-pages.js';
export { answerFrame } from './frame-files.js';
