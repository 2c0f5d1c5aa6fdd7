export { InstalledApps } from './installed-apps.js';
export type { Unpack } from './static-app.js';
