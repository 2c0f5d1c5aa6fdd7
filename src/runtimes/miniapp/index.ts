export type { Observers } from './agent/index.js';
export { type Manifest, readManifest } from './manifest.js';
export { mountMiniApp } from './mount.js';
