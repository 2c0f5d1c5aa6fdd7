import type { Permission, Risk } from '../../rules/index.js';
import type { AppCapability, JsonValue } from '../../sdk/index.js';
import type { AppFrame, AppPage, AppState, HostedApp, ListKind, Registry } from '../apps/index.js';
import { type Actor, type Caller, embedderCaller, type Session } from '../callers/index.js';
import type { Policy } from '../policy/index.js';

export interface AppSummary extends AppState {
  id: string;
  name: string;
  version: string;
  description: string;
  hasPage: boolean;
  hasFrame: boolean;
}

export interface OfferedCapability extends AppCapability {
  permission: Permission;
  /** A call's arguments may change that. */
  conditional?: boolean;
  risk: Risk;
  title?: JsonValue;
  annotations?: JsonValue;
  outputSchema?: JsonValue;
}

interface Dependencies {
  apps: Registry;
  policy: Policy;
  actor: Actor;
  session(): Session;
  refreshApps(): Promise<void>;
}

/** Stands for whoever looks at an app without calling it, and has no project. */
const ONLOOKER = embedderCaller();

function summaryOf(app: HostedApp): AppSummary {
  const { id, name, version, description } = app;
  const pages = { hasPage: app.page !== undefined, hasFrame: app.frame !== undefined };
  return { id, name, version, description, ...pages, ...(app.status?.() ?? { state: 'ready' }) };
}

/** The apps within one actor's reach. Where a caller is given, only those that exist in its project. */
export class AppDirectory {
  constructor(private readonly deps: Dependencies) {}

  /** Changes whenever an app is added or removed. */
  get edition(): number {
    return this.deps.apps.edition;
  }

  /** Mounts the apps that this process lacks so far, such as one that another process has installed. */
  refresh(): Promise<void> {
    return this.deps.refreshApps();
  }

  list(caller?: Caller): AppSummary[] {
    return this.deps.apps.listFor(this.deps.actor, caller).map(summaryOf);
  }

  /** Like `list`, with what is remembered of each app in its description. */
  describe(caller?: Caller): Promise<AppSummary[]> {
    const described = async (app: HostedApp): Promise<AppSummary> => ({
      ...summaryOf(app),
      description: (await app.describe?.(caller ?? ONLOOKER)) ?? app.description,
    });
    return Promise.all(this.deps.apps.listFor(this.deps.actor, caller).map(described));
  }

  has(appId: string, caller?: Caller): boolean {
    return this.deps.apps.existsFor(this.deps.actor, appId, caller);
  }

  /** Throws, with the nearest names, if there is no such app. */
  get(appId: string, caller?: Caller): AppSummary {
    return summaryOf(this.#app(appId, caller));
  }

  /** An app's own capabilities, each with what policy says of it now. */
  async capabilities(appId: string, asker?: Caller): Promise<OfferedCapability[]> {
    const { apps, policy, session } = this.deps;
    const caller = asker ?? ONLOOKER;
    const capabilities = [...(await this.#app(appId, asker).capabilities(caller)).values()];
    const fingerprint = apps.fingerprint(appId, caller);
    const outlookOf = await policy.forApp(
      { scope: session().scope, appId, fingerprint, callerId: caller.id },
      caller.project,
    );
    return capabilities.map((capability) => ({
      ...capability.declaration,
      risk: capability.risk,
      title: capability.original?.title,
      annotations: capability.original?.annotations,
      outputSchema: capability.original?.outputSchema,
      ...outlookOf(capability),
    }));
  }

  async instructions(appId: string, caller: Caller): Promise<string | undefined> {
    return this.#app(appId, caller).instructions?.(caller);
  }

  /** Starts an app that runs elsewhere, and throws unless it answers. */
  async start(appId: string, caller = ONLOOKER): Promise<void> {
    const app = this.#app(appId);
    await app.start?.({ fresh: true, caller });
    await app.capabilities(caller);
  }

  page(appId: string): AppPage | undefined {
    return this.#app(appId).page;
  }

  frame(appId: string): AppFrame | undefined {
    return this.#app(appId).frame;
  }

  /** Whether the app has resources or prompts to read. */
  hasReads(appId: string): boolean {
    return this.deps.apps.reads(this.#app(appId).id) !== undefined;
  }

  /** Calls back when the app's list of resources or prompts changes. Returns a function that unsubscribes. */
  watchLists(appId: string, onChange: (kind: ListKind) => void): () => void {
    return this.#app(appId).reads?.watch?.(onChange) ?? (() => undefined);
  }

  #app(appId: string, caller?: Caller): HostedApp {
    return this.deps.apps.getFor(this.deps.actor, appId, caller);
  }
}
