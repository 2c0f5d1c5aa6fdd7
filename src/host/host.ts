import { resolve } from 'node:path';
import { AppCatalog } from '../sdk/catalog.js';
import type { AppCapability, AppConfiguration } from '../sdk/contract.js';
import type { AppDefinition } from '../sdk/create-app.js';
import { AppContractError } from '../sdk/errors.js';
import type { AppImages } from '../sdk/images.js';
import type { InputSchema } from '../sdk/input.js';
import { isJsonObject, type JsonObject } from '../sdk/json.js';
import { type AppCommandReply, type AppReply, errorReply, throwIfError } from '../sdk/reply.js';
import type { AppTask } from '../sdk/tasks.js';
import { type Account, LOCAL } from './accounts/account.js';
import { Team } from './accounts/team.js';
import type {
  AppFrame,
  AppPage,
  Capability,
  HostedApp,
  LibraryPart,
  LibraryRead,
  MountOptions,
} from './app.js';
import { type AppStorage, appStorage } from './app-storage.js';
import { Approvals } from './approvals/approvals.js';
import type { Desk } from './approvals/desk.js';
import { definedApp } from './apps/defined-app.js';
import { type AppApprovalTarget, type ApplicationProvider, providerApp } from './apps/provider-app.js';
import { reportingThrows } from './apps/reporting-throws.js';
import {
  type AppSummary,
  describedSummaryOf,
  type OfferedCapability,
  offeredBy,
  summaryOf,
} from './apps/summaries.js';
import { assemble, type HostOptions, type HostParts, seenBy } from './assemble.js';
import { AuditTrail } from './audit/trail.js';
import { type CallOptions, callerIn } from './call-request.js';
import { type Caller, embedderCaller } from './caller.js';
import { Cancellations } from './cancellations.js';
import type { AppConfigState } from './configuration/configurations.js';
import { checkedValues } from './configuration/values.js';
import { Delegation } from './delegation.js';
import { assertNoLocalPaths } from './files/one-machine.js';
import type { Handover } from './handover.js';
import { Album } from './images/album.js';
import { appImages } from './images/app-images.js';
import type { AppImageProvider } from './images/provider.js';
import type { Observer } from './observer.js';
import { Installs } from './packages/installs.js';
import { removeOld } from './retention.js';
import { StoredRules } from './rules/stored-rules.js';
import type { Actor, ScopeSource, Session } from './session.js';
import { drain, shutDown } from './shut-down.js';
import { awaitReply, type ReplyWait } from './tasks/await-reply.js';
import { Oversight } from './tasks/oversight.js';
import type { TaskFilter } from './tasks/tasks.js';
import { runTextCommand } from './text-command.js';

/**
 * The trusted core. Every call to an app passes through it, and it alone lets a gated one run.
 *
 * @example
 * const host = new ApplicationHost(new AppCatalog([registration]), './data', () => accountScope);
 * host.register('example.hello', provider);
 * console.log(await host.invoke('example.hello', 'greet name="Ada"'));
 * await host.close();
 */
export class ApplicationHost {
  readonly catalog: AppCatalog;
  readonly root: string;
  readonly approvals: Approvals;
  readonly rules: StoredRules;
  readonly desk: Desk;
  readonly tasks: Oversight;
  readonly album: Album;
  readonly audit: AuditTrail;
  readonly delegation: Delegation;
  readonly installs: Installs;
  /** @internal What belongs to no single account. */
  readonly team: Team;
  /** Set by whoever mounts the apps. It brings them up to date, for a caller that may know of a newer one. */
  refreshApps = async (): Promise<void> => undefined;
  readonly #parts: HostParts;
  readonly #actor: Actor;
  #drained?: Promise<void>;
  #closed?: Promise<void>;

  constructor(catalog: AppCatalog, root: string, scope: ScopeSource, options?: HostOptions);
  /** @internal */
  constructor(catalog: AppCatalog, root: string, parts: HostParts, options: undefined, actor?: Actor);
  constructor(
    catalog: AppCatalog,
    root: string,
    from: ScopeSource | HostParts,
    options: HostOptions = {},
    actor: Actor = {},
  ) {
    this.catalog = catalog;
    this.root = resolve(root);
    this.#actor = actor;
    this.#parts = typeof from === 'object' ? from : assemble(catalog, this.root, from, options);
    const { services, ledger, gallery, worker, inClient, link } = this.#parts;
    this.approvals = new Approvals(services, ledger, worker, inClient);
    this.team = new Team(link);
    this.rules = new StoredRules(services);
    this.desk = services.desk;
    this.tasks = new Oversight(services, ledger);
    this.album = new Album(services, gallery, ledger);
    this.audit = new AuditTrail(services);
    this.installs = new Installs(this.#parts.files, services, ledger);
    this.delegation = new Delegation(this.#parts);
  }

  /** @internal A host of one account, with no apps yet. It shares the store of the one that it is `beside`. */
  static ofAccount(
    account: Account,
    root: string,
    options: HostOptions,
    beside?: ApplicationHost,
  ): ApplicationHost {
    const catalog = new AppCatalog();
    const tenancy = { account, link: beside ? beside.#parts.link : undefined };
    return new ApplicationHost(
      catalog,
      root,
      assemble(catalog, resolve(root), () => account.scope, options, tenancy),
      undefined,
    );
  }

  /** @internal This host as one actor sees it: with only their apps, and with their name on what they ask and decide. */
  as(actor: Actor): ApplicationHost {
    const seen = new ApplicationHost(this.catalog, this.root, seenBy(this.#parts, actor), undefined, actor);
    seen.refreshApps = () => this.refreshApps();
    return seen;
  }

  /** @internal A way to the account's other processes, for this actor. */
  async handover(): Promise<Handover> {
    return new (await import('./handover.js')).Handover(this.#parts);
  }

  /** @internal */
  cancellations(): Cancellations {
    return new Cancellations(this.#parts.store, this.#parts.claims, this.#session().scope);
  }

  /** @internal */
  get isClosing(): boolean {
    return this.#parts.services.closing.aborted;
  }

  /** @internal It has no call in hand, and no task. */
  get isAtRest(): boolean {
    return this.#parts.worker.isAtRest && !this.#parts.calls.isBusy;
  }

  /** Gives an app of the catalog its hand-written provider. */
  register(appId: string, provider: ApplicationProvider, options: MountOptions = {}): void {
    if ((this.#parts.store.account?.name ?? LOCAL) !== LOCAL) {
      throw new AppContractError(
        'INVALID_APP',
        'A hand-written provider keeps one list of tasks and is not told the account, so it serves only the local one. Write it with createApp.',
      );
    }
    this.mount(reportingThrows(providerApp(this.catalog.get(appId), provider), options), options);
  }

  /** Adds an app in the short form of `createApp`. */
  add<Inputs, Schema extends InputSchema>(
    app: AppDefinition<Inputs, Schema>,
    options: MountOptions = {},
  ): void {
    const defined = definedApp(app as unknown as AppDefinition, this.#parts.generation.bind);
    this.mount(reportingThrows(defined, options), options);
  }

  /** Adds what a runtime made. */
  mount(app: HostedApp, options: MountOptions = {}): void {
    this.#parts.services.apps.add(app, options);
  }

  async unregister(appId: string): Promise<void> {
    await this.#parts.services.apps.remove(appId)?.stop?.();
  }

  /** Throws unless the app's defaults and fixed values suit its schema. */
  async checkConfiguration(appId: string): Promise<void> {
    const { apps } = this.#parts.services;
    const app = apps.get(appId);
    assertNoLocalPaths(this.#parts.files.placement, app, await checkedValues(app, apps.fixedValues(appId)));
  }

  declaredConfiguration(appId: string): AppConfiguration | undefined {
    return this.#app(appId).configuration;
  }

  async configuration(appId: string): Promise<AppConfigState> {
    return this.#parts.configurations.state(this.#session(), this.#app(appId));
  }

  /** Saves on top of `revision`, and of no other. A slot that is left out is kept, and an empty one is deleted. */
  async saveConfiguration(
    appId: string,
    revision: number,
    values: JsonObject,
    credentials: Record<string, string> = {},
    approver = 'host',
  ): Promise<AppConfigState> {
    if (isJsonObject(values)) assertNoLocalPaths(this.#parts.files.placement, this.#app(appId), values);
    return this.#parts.configurations.save(this.#session(), this.#app(appId), {
      revision,
      values,
      credentials,
      approver,
    });
  }

  /** Goes back to the defaults, and gives the text that was saved. */
  async resetConfiguration(appId: string, approver = 'host'): Promise<string | undefined> {
    return this.#parts.configurations.reset(this.#session(), this.#app(appId), approver);
  }

  /** For trusted code only. */
  async credential(appId: string, slot: string): Promise<string | undefined> {
    return this.#parts.configurations.credential(this.#session(), this.#app(appId), slot);
  }

  redact<T extends object>(value: T): T {
    return this.#parts.services.secrets.redactAll(value);
  }

  /** @internal */
  observe(observer: Observer): void {
    this.#parts.services.observer = observer;
  }

  registerImages(provider: AppImageProvider): void {
    this.#parts.generation.provider = provider;
  }

  /** The host's image generation, as a capability of an app's own. */
  bindImages(appId: string, declared: AppCapability): Capability {
    return this.#parts.generation.bind(appId, declared);
  }

  images(appId: string): AppImages {
    return appImages(this.#parts, this.#app(appId), this.#session(), embedderCaller());
  }

  /** With a caller, only those that exist in its project. */
  apps(caller?: Caller): AppSummary[] {
    return this.#apps(caller).map(summaryOf);
  }

  /** Like `apps`, with what is remembered of each app in its description. */
  describeApps(caller?: Caller): Promise<AppSummary[]> {
    return Promise.all(this.#apps(caller).map((app) => describedSummaryOf(app, caller ?? embedderCaller())));
  }

  /** Changes whenever an app is added or removed. */
  get edition(): number {
    return this.#parts.services.apps.edition;
  }

  has(appId: string, caller?: Caller): boolean {
    return this.#parts.services.apps.existsFor(this.#actor, appId, caller);
  }

  app(appId: string, caller?: Caller): AppSummary {
    return summaryOf(this.#app(appId, caller));
  }

  /** An app's own capabilities, each with what policy says of it now. */
  async capabilities(appId: string, caller?: Caller): Promise<OfferedCapability[]> {
    return offeredBy(this.#parts.services, this.#app(appId, caller), caller ?? embedderCaller());
  }

  /** Starts an app that runs elsewhere, and throws unless it answers. */
  async start(appId: string, caller = embedderCaller()): Promise<void> {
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
  hasLibrary(appId: string): boolean {
    return this.#parts.services.apps.library(this.#app(appId).id) !== undefined;
  }

  /** Reads an app's resources or prompts, by the same path as a call. */
  read(appId: string, what: LibraryRead, parameters: unknown, options: CallOptions): Promise<AppReply> {
    const { signal, traceparent, delivered, hold } = options;
    return this.#parts.calls.call(this.#session(), {
      appId,
      capabilityId: what,
      parameters,
      caller: callerIn(options),
      signal,
      traceparent,
      delivered,
      hold,
      internal: true,
    });
  }

  /** Returns the way to stop. */
  watchLibrary(appId: string, onChange: (part: LibraryPart) => void): () => void {
    return this.#app(appId).library?.watch?.(onChange) ?? (() => undefined);
  }

  /** What a runtime keeps for an app, in the current account. */
  storage(appId: string): AppStorage {
    return appStorage(this.#parts, () => ({ scope: this.#session().scope, appId }));
  }

  /** Calls a capability with structured parameters. It never throws: a refusal is a reply too. */
  async call(
    appId: string,
    capabilityId: string,
    parameters: unknown = {},
    options: CallOptions = {},
  ): Promise<AppReply> {
    try {
      // Each by name, so that no caller can pass what only the host may set, such as `internal`.
      const { requestId, signal, onProgress, ask, holdMs, traceparent, delivered, hold } = options;
      return await this.#parts.calls.call(this.#session(), {
        appId,
        capabilityId,
        parameters,
        requestId,
        caller: callerIn(options),
        signal,
        onProgress,
        ask,
        holdMs,
        traceparent,
        delivered,
        hold,
      });
    } catch (error) {
      return errorReply(appId, error);
    }
  }

  /** Calls a capability by a text command, and throws its refusal. Natural language gives `undefined`. */
  async invoke(
    appId: string,
    input: string,
    options: CallOptions = {},
  ): Promise<AppCommandReply | undefined> {
    return runTextCommand(this.#parts, this.#session(), { appId, input, options });
  }

  /** Holds a caller until a task has its reply: for `ms`, or for what is left of the usual time. */
  async wait(appId: string, id: string, options: ReplyWait): Promise<AppReply> {
    return awaitReply(this.#parts, appId, id, options);
  }

  /** The newest tasks of an app, or of all apps. */
  async listTasks(appId?: string, { limit }: Pick<TaskFilter, 'limit'> = {}): Promise<AppTask[]> {
    if (appId !== undefined) this.#app(appId);
    return this.#parts.tasks.list(this.#session(), { appId, limit });
  }

  async getTask(appId: string, id: string): Promise<AppTask> {
    this.#app(appId);
    return this.#parts.tasks.get(this.#session(), appId, id);
  }

  /** Records that a person reviewed exactly this target. The ticket is good once, for 60 s. */
  async approve(target: AppApprovalTarget): Promise<string> {
    return this.#parts.tickets.issue(this.#session(), target);
  }

  async executeApproved(target: AppApprovalTarget, ticket: string): Promise<AppCommandReply> {
    return throwIfError(await this.#parts.tickets.redeem(this.#session(), target, ticket));
  }

  /** From now on, takes over the waiting tasks of processes that are gone, or that one, where it has the same app. */
  adoptOrphans(taskId?: string): void {
    this.#parts.worker.adoptOrphans(taskId);
    if (taskId === undefined) this.#parts.files.keepSending();
  }

  /** Removes the audit rows and ended tasks of that age. Waiting requests and images stay. */
  async removeOlderThan(ms: number): Promise<void> {
    await removeOld(this.#parts.services, this.#session().scope, ms);
  }

  /** Tries the bucket and opens the store now, to learn at once if they cannot be used. Otherwise each opens when first needed. */
  async open(): Promise<void> {
    await this.#parts.files.open(); // first, so that a new store is not bound to a mistyped bucket
    await this.#parts.store.read(async () => undefined);
  }

  /** @internal The first half of `close`. */
  drain(): Promise<void> {
    this.#drained ??= drain(this.#parts);
    return this.#drained;
  }

  /** Refuses new calls, lets running ones finish for up to 30 s, and hands its waiting tasks over. */
  close(): Promise<void> {
    this.#closed ??= this.drain().then(() => shutDown(this.#parts));
    return this.#closed;
  }

  #apps(caller?: Caller): HostedApp[] {
    return this.#parts.services.apps.listFor(this.#actor, caller);
  }

  #app(appId: string, caller?: Caller): HostedApp {
    return this.#parts.services.apps.getFor(this.#actor, appId, caller);
  }

  #session(): Session {
    return this.#parts.services.session();
  }
}
