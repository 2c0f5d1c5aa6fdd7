export { type AppStorage, appStorage } from './app-storage.js';
export { RECORD_LIMITS } from './records.js';
