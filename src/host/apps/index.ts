export * from './contract.js';
export { type AppExtension, Registry } from './registry.js';
export { EMPTY_LISTS } from './resources-and-prompts.js';
