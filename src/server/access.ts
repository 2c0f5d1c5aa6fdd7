import type { McpAccess } from '../bridge/index.js';
import type { Actor } from '../host/index.js';
import type { TimeLimits } from '../platform/index.js';
import type { Approver } from '../services/account-host/index.js';
import type { Team } from '../services/accounts/index.js';
import type { PackageInstaller } from '../services/packages/index.js';
import type { Cancellations } from '../services/replicas/index.js';
import type { OidcSettings } from './oidc-settings.js';

/** Something to paste, to connect a client. It holds no token. */
export interface Snippet {
  client: string;
  text: string;
}

/** What an MCP request gets. It is the same object for one actor, for as long as the account is open. */
export interface AgentAccess extends McpAccess {
  cancellations: Cancellations;
  /** Gives 0 if a request may go on, or else the seconds until one may. Absent without a rate limit. */
  takeTurn?(): Promise<number>;
  /** Aborted when the account is closed for lack of use. */
  released: AbortSignal;
}

/** What a request to the approver API gets. It too is the same object for one actor. */
export interface ApproverAccess extends Approver {
  installer(): PackageInstaller;
  /** Without an app, for the hub. */
  snippets(appId?: string): Snippet[];
  /** An app's folder in the home. Its page's host name is made from that. */
  appFolder(appId: string): string;
  home: string;
  /** Takes the account's secrets out. */
  redact<T extends object>(value: T): T;
  /** Aborted when the account's host begins to close. */
  closing: AbortSignal;
}

/** A response or a socket. The account stays open until it closes. */
export interface Connection {
  destroyed: boolean;
  once(event: 'close', listener: () => void): unknown;
}

/** Each opens the account if need be. */
export interface Accounts {
  team: Team;
  asAgent(account: string, actor: Actor, connection: Connection): Promise<AgentAccess>;
  asApprover(account: string, actor: Actor, connection: Connection): Promise<ApproverAccess>;
}

export interface WebOptions {
  /** The folder of the console's built files. */
  pages: string;
  /** The built browser client, which installed apps import. */
  clientFile: string;
  accounts: Accounts;
  /** The origin at which people reach this server, where a proxy is in between. */
  publicUrl?: string;
  oidc?: OidcSettings;
  timeLimits: TimeLimits;
  /** Takes the config's secrets out. */
  redact<T extends object>(value: T): T;
  log(message: string): void;
}
