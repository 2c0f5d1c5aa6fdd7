import type { Team } from '../host/accounts/team.js';
import type { Cancellations } from '../host/cancellations.js';
import type { ApplicationHost } from '../host/host.js';
import type { Actor } from '../host/session.js';
import type { AppDirectory } from './api/apps.js';
import type { Shop } from './api/market.js';

/** One account, as one actor sees it. It is the same object for as long as the account is open. */
export interface Workspace {
  host: ApplicationHost;
  directory: AppDirectory;
  cancellations: Cancellations;
  shop(): Promise<Shop>;
  /** Gives 0 if an MCP request may go on, or else the seconds until one may. Absent without a limit. */
  takeTurn?(): Promise<number>;
  /** Aborted when the account closes, for lack of use. */
  closed: AbortSignal;
}

/** A response or a socket. */
export interface Visit {
  destroyed: boolean;
  once(event: 'close', listener: () => void): unknown;
}

export interface Accounts {
  team: Team;
  /** Opens the account if need be, and keeps it open until the visit is over. */
  enter(account: string, actor: Actor, visit: Visit): Promise<Workspace>;
}
