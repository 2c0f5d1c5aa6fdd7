export { AccessTokens } from './access-tokens.js';
export { challenge } from './challenge.js';
export type { BegunSignIn } from './code-flow.js';
export { oidcRoutes } from './routes.js';
