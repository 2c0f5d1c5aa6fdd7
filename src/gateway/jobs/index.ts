export { repeat } from './repeat.js';
export { startAccountJobs, startJobs } from './start-jobs.js';
