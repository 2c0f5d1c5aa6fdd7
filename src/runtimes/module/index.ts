export { importModule } from './import-module.js';
export { claimedId, mountDefinition, mountModule, mountProvider } from './mount.js';
export type { ApplicationProvider } from './provider-app.js';
export { Reloader } from './reloader.js';
export { originalOf } from './reporting-throws.js';
export { describeThrow, isFromGateway, locate } from './throw-site.js';
