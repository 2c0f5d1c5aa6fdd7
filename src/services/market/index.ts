export { type Market, openMarket } from './client.js';
export { isInside } from './is-inside.js';
export { PROJECT_FILE, packProject } from './pack.js';
export { PAYLOAD, readPayload } from './payload.js';
export { DEFAULT_DAYS, initMarket, type Place, publish, renew } from './publisher.js';
export { MAX_ARCHIVE_BYTES, readPackage } from './read-package.js';
