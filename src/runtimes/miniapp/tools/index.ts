export type { DirectoryOptions } from './directory.js';
export { toolOffer } from './offer.js';
export { ToolAccess } from './tool-access.js';
