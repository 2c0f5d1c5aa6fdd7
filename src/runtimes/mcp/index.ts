export { dialEndpoint } from './dial.js';
export { mountServer } from './mount.js';
export { logIn, readLogin } from './oauth/index.js';
export { SharedServers } from './shared-servers.js';
export { Upstream } from './upstream.js';
