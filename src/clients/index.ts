export { CLIENT_IDS, clientNamed, installedClients } from './clients.js';
export { connectClient, disconnectClient, entrySnippet } from './connect.js';
export { entryPath } from './gateway-entry.js';
export type { Change } from './save.js';
export * from './setup/index.js';
export { howToSupply } from './shell-variables.js';
