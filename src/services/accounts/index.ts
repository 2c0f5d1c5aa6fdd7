export { ApproverPresence } from './approver-presence.js';
export { ConsoleSessions } from './console-sessions.js';
export { Quota } from './quota.js';
export { removeOld } from './retention.js';
export { Team } from './team.js';
export { TOKEN_PREFIX, type TokenOrder, Tokens } from './tokens.js';
