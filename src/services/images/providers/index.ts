export { gemini } from './gemini.js';
export { minimax } from './minimax.js';
export { openai } from './openai.js';
