export { BUNDLED_IDS } from './app-loader.js';
export { commandLineCaller } from './command-line-caller.js';
export * from './config/index.js';
export { Gateway, type GatewayOptions, withGateway } from './gateway.js';
export { commandLine, entryFile, launchOf, packageFile, shellWord } from './installation.js';
export { repeat, startAccountJobs, startJobs } from './jobs/index.js';
export { OpenAccount } from './open-account.js';
export { ruleWarnings } from './rule-warnings.js';
export { gatewayFailure } from './uncaught-errors.js';
