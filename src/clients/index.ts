export { CLIENT_IDS, type Client, clientNamed, installedClients } from './clients.js';
export { ConfigFile } from './config-file.js';
export { entryPath, existingEntry, httpEntry, stdioEntry } from './gateway-entry.js';
export { type Change, save } from './save.js';
export * from './setup/index.js';
export { howToSupply, lackedBy, variablesIn } from './shell-variables.js';
