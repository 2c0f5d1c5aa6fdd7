export { type AppConfigState, Configurations } from './configurations.js';
export { ConfigurationEditor } from './editor.js';
export { Keys } from './keys.js';
export { Vault } from './vault.js';
