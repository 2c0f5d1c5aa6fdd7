import { AppContractError } from '../sdk/errors.js';
import type { JsonObject } from '../sdk/json.js';
import { unknownApp, unknownCapability } from '../sdk/nearest.js';
import type { Capability, HostedApp, Library, MountOptions, Target } from './app.js';
import { libraryCapability, withImages } from './apps/library.js';
import { resolvePaths } from './configuration/values.js';
import { digestOf } from './digest.js';
import { type Actor, reaches } from './session.js';

interface Mounted {
  app: HostedApp;
  values: JsonObject;
  identity: string;
  audience?: string;
}

/** What the host adds to an app that may use one of its services. */
interface Extension {
  /** Changes when the service is set up differently. */
  identity(app: HostedApp): string;
  /** A capability that the app's own code may call, and no client. */
  internalCapability(app: HostedApp, id: string): Capability | undefined;
  library(app: HostedApp): Library | undefined;
}

/** The apps that this process can run. */
export class Registry {
  edition = 0;
  readonly #mounted = new Map<string, Mounted>();
  readonly #isDeclared: (appId: string) => boolean;
  readonly #extension: Extension;

  constructor(isDeclared: (appId: string) => boolean, extension: Extension) {
    this.#isDeclared = isDeclared;
    this.#extension = extension;
  }

  add(app: HostedApp, { source = {}, values = {}, baseDir = '.', audience }: MountOptions): void {
    if (this.#mounted.has(app.id)) {
      throw new AppContractError('INVALID_APP', `Two apps have the id "${app.id}". Rename or remove one.`);
    }
    if (!app.configuration && Object.keys(values).length > 0) {
      throw new AppContractError(
        'NO_CONFIGURATION',
        `${app.id} declares no configuration. Remove its "values".`,
      );
    }
    const resolved = resolvePaths(app, values, baseDir);
    this.edition++;
    this.#mounted.set(app.id, {
      app,
      audience,
      values: resolved,
      identity: digestOf([app.id, source, resolved]),
    });
  }

  remove(appId: string): HostedApp | undefined {
    const app = this.find(appId);
    this.edition++;
    this.#mounted.delete(appId);
    return app;
  }

  list(): HostedApp[] {
    return [...this.#mounted.values()].map(({ app }) => app);
  }

  find(appId: string): HostedApp | undefined {
    return this.#mounted.get(appId)?.app;
  }

  get(appId: string): HostedApp {
    return this.#entry(appId).app;
  }

  /** To an actor, an app beyond its reach is one that does not exist. */
  assertWithinReach(actor: Actor, appId: string): void {
    if (actor.apps && !(reaches(actor, appId) && this.#mounted.has(appId)))
      throw unknownApp(
        appId,
        actor.apps.filter((id) => this.#mounted.has(id)),
      );
  }

  /** The values that are fixed for every account. */
  fixedValues(appId: string): JsonObject {
    return this.#entry(appId).values;
  }

  library(appId: string): Library | undefined {
    const app = this.get(appId);
    const images = this.#extension.library(app);
    return app.library && images ? withImages(app.library, images) : (app.library ?? images);
  }

  /** Where a slot's secret is kept. */
  slotKey(appId: string, slot: string): string {
    return [slot, this.#entry(appId).audience].filter(Boolean).join(' ');
  }

  fingerprint(appId: string): string {
    const { app, identity } = this.#entry(appId);
    const extended = this.#extension.identity(app);
    return extended ? digestOf([identity, extended]) : identity;
  }

  async resolve(appId: string, capabilityId: string, { internal = false, fresh = false }): Promise<Target> {
    const hidden =
      internal &&
      (libraryCapability(this.library(appId), capabilityId) ??
        this.#extension.internalCapability(this.get(appId), capabilityId));
    if (!hidden) await this.get(appId).start?.({ fresh });
    const app = this.get(appId); // starting may have put a newer version in its place
    const fingerprint = this.fingerprint(appId);
    if (hidden) return { app, capability: hidden, fingerprint, offered: new Map([[capabilityId, hidden]]) };
    const offered = await app.capabilities();
    const capability = offered.get(capabilityId);
    if (!capability) throw unknownCapability(appId, capabilityId, offered.keys());
    return { app, capability, fingerprint, offered };
  }

  #entry(appId: string): Mounted {
    const entry = this.#mounted.get(appId);
    if (entry) return entry;
    if (!this.#isDeclared(appId)) throw unknownApp(appId, this.#mounted.keys());
    throw new AppContractError('APP_UNAVAILABLE', `${appId} is declared, but has no provider. Register one.`);
  }
}
