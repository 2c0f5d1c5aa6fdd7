import { setMaxListeners } from 'node:events';
import type { AppCatalog } from '../sdk/catalog.js';
import type { Account } from './accounts/account.js';
import type { Capability } from './app.js';
import { Desk } from './approvals/desk.js';
import { Tickets } from './approvals/tickets.js';
import { AuditBatch } from './audit/writing.js';
import { Calls } from './calls.js';
import { Configurations } from './configuration/configurations.js';
import { createContext } from './context.js';
import { Keys } from './credentials/keys.js';
import { Vault } from './credentials/vault.js';
import { Files } from './files/files.js';
import type { Placement } from './files/placement.js';
import type { ImageServices } from './images/app-images.js';
import { Gallery } from './images/gallery.js';
import { Generation } from './images/generation.js';
import { ImageLedger } from './images/image-ledger.js';
import { type ApprovalMode, Policy, type RuleValue } from './policy.js';
import { Registry } from './registry.js';
import { ASK_AHEAD_ID, askingAhead } from './rules/asking-ahead.js';
import { Rules } from './rules/rules.js';
import { Secrets } from './secrets.js';
import { DEFAULT_TIMING, type Services, type Timing } from './services.js';
import { type Actor, beginSession, type ScopeSource } from './session.js';
import { Claims } from './store/claims.js';
import { Link } from './store/link.js';
import { Store } from './store/store.js';
import { Attendants } from './tasks/attendants.js';
import { Ledger } from './tasks/ledger.js';
import { distrustRestored } from './tasks/restored.js';
import { Tasks } from './tasks/tasks.js';
import { Worker } from './tasks/worker.js';

export interface HostOptions {
  /** Patterns such as `"mail/send"` or `"files/read_*"`. */
  rules?: Record<string, RuleValue>;
  mode?: ApprovalMode;
  /** Take a client's answer to a form for a person's decision. */
  inClient?: boolean;
  /** How many images each app may make unasked in 24 hours, where the mode or a rule allows that. Default: 10. */
  dailyImageBudget?: number;
  /** The address of a PostgreSQL database. Default: a SQLite file in the host's folder. */
  store?: string;
  /** @internal Where images and packages are kept. Default: in the host's folder. */
  placement?: Placement;
  timing?: Partial<Timing>;
  secrets?: Secrets;
  /** Encrypts credentials. Default: `GATEHOUSE_SECRET_KEY`, or else a key in the OS keyring. */
  secretKey?: string;
  now?: () => number;
  log?: (message: string) => void;
}

export interface HostParts extends ImageServices {
  services: Services;
  tasks: Tasks;
  worker: Worker;
  link: Link;
  ownsLink: boolean;

  inClient: boolean;
  tickets: Tickets;
  claims: Claims;
  vault: Vault;
  files: Files;
  home: string;
  configurations: Configurations;
  closing: AbortController;
}

/** A host that serves one account for all its life, maybe beside others. */
interface Tenancy {
  account: Account;
  /** Of the host that came first, which closes it. */
  link?: Link;
}

/** Builds the parts of a host. It touches neither disk nor network. */
export function assemble(
  catalog: AppCatalog,
  home: string,
  currentScope: ScopeSource,
  options: HostOptions,
  tenancy?: Tenancy,
): HostParts {
  const { placement = {} } = options;
  const link =
    tenancy?.link ?? new Link({ home, url: options.store, placement, afterRestore: distrustRestored });
  const store = new Store(link, tenancy?.account);
  const { rules = {}, mode = 'manual', secrets = new Secrets(), now = () => store.now() } = options;
  const log = (message: string): void => (options.log ?? console.error)(secrets.redact(message));

  const closing = new AbortController();
  setMaxListeners(0, closing.signal); // every waiting caller listens
  const files = new Files(home, placement, store, closing.signal, log);
  const gallery = new Gallery(files, store, now);
  const timing = { ...DEFAULT_TIMING, ...options.timing };
  const generation = new Generation(gallery, timing.deadlineMs);
  const apps = new Registry((appId) => catalog.has(appId), {
    identity: (app) => generation.identity(app),
    library: (app) => generation.library(app),
    internalCapability: (app, id): Capability | undefined =>
      id === ASK_AHEAD_ID ? askingAhead(services) : generation.internalCapability(app, id),
  });
  const policy = new Policy(rules, mode);
  const attendants = new Attendants();
  const claims = new Claims(store, now);
  const services: Services = {
    store,
    apps,
    policy,
    rules: new Rules(store, policy, now),
    attendants,
    desk: new Desk({ store, claims, currentScope, now, log }),
    audit: new AuditBatch(store, log),
    secrets,
    timing,
    dailyImageBudget: options.dailyImageBudget ?? 10,
    closing: closing.signal,
    currentScope,
    session: () => beginSession(currentScope),
    now,
    log,
    contextFor: (...call) => createContext(parts, ...call),
  };
  const vault = new Vault(
    store,
    new Keys(options.secretKey ?? process.env.GATEHOUSE_SECRET_KEY, claims),
    secrets,
  );
  const ledger = placement.bucket ? new ImageLedger(services, gallery) : new Ledger(services);
  const worker = new Worker(services, ledger);
  const tasks = new Tasks(services, ledger);
  const parts: HostParts = {
    services,
    store,
    ledger,
    worker,
    tasks,
    gallery,
    generation,
    closing,
    claims,
    vault,
    files,
    home,
    configurations: new Configurations(services, vault),
    calls: new Calls(services, ledger, tasks, worker),
    link,
    ownsLink: !tenancy?.link,
    inClient: options.inClient ?? false,
    tickets: new Tickets(services, ledger, worker),
  };
  return parts;
}

/** The same parts, for one actor. A client's word never counts as the approval of a team's member. */
export function seenBy(parts: HostParts, actor: Actor): HostParts {
  const { services, inClient } = parts;
  return {
    ...parts,
    services: { ...services, session: () => beginSession(services.currentScope, actor) },
    inClient: inClient && actor.role === undefined,
  };
}
