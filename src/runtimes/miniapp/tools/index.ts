export type { DirectoryOptions } from './directory.js';
export { ToolAccess } from './tool-access.js';
