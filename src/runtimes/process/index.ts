export { Child } from './child.js';
export { childEnvironment } from './environment.js';
export { type Supervised, Supervisor } from './supervisor.js';
