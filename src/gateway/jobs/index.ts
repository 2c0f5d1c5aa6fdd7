export { startAccountJobs } from './accounts.js';
export { repeat } from './repeat.js';
export { startJobs } from './start-jobs.js';
