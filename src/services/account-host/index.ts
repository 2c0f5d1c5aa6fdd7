export { type AccountHost, connectStore, createAccountHost, type HostOptions } from './account-host.js';
export type { Approver, RuntimeHost } from './roles.js';
