export type { SetupContext } from './context.js';
export { offerRepairs } from './earlier-imports.js';
export { runChecks } from './gateway-checks.js';
export { importServers } from './import-servers.js';
export { Journal } from './journal.js';
export { offerRuleRepairs } from './rule-offers.js';
export { readClients, readSource } from './sources.js';
export { switchOver } from './switch-over.js';
export { undo } from './undo.js';
