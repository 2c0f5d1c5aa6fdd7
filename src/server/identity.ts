import type { Actor } from '../host/index.js';

/** No credential opens both, so an agent can never approve. */
export type Door = 'mcp' | 'api';

export interface Identity {
  opens: Door;
  account: string;
  actor: Actor;
  /** For the audit trail. */
  name: string;
}
