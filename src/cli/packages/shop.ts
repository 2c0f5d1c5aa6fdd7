import { join } from 'node:path';
import isNewer from 'semver/functions/gt.js';
import { describeData } from '../../host/packages/app-data.js';
import type { DataChoice, Install, Release } from '../../host/packages/installs.js';
import { describeSource, type MarketSource, type Source } from '../../host/packages/source.js';
import { resolvePath } from '../../host/paths.js';
import { type Market, openMarket } from '../../market/client.js';
import { readPackage } from '../../market/read-package.js';
import { AppContractError, messageOf } from '../../sdk/errors.js';
import { unknownApp } from '../../sdk/nearest.js';
import { invalidPackage } from '../../sdk/package.js';
import type { DataQuestion, MarketEntry, MarketOrder, MarketView, Shop } from '../../server/api/market.js';
import type { Gateway } from '../gateway.js';
import { BUNDLED_IDS } from '../load-apps.js';
import { withSharedCache } from './market-cache.js';

type Action = 'install' | 'update';

export interface Candidate extends Release {
  archive: Buffer;
}

/** Gets a person's choice on data from another source. Without one, the change is refused. */
export type ChooseData = (question: DataQuestion) => Promise<DataChoice> | DataChoice | undefined;

interface Consent {
  /** Gets consent for the permissions that are new, or throws. */
  permissions(wanted: string[]): Promise<void> | void;
  data: ChooseData;
}

export const manifestOf = ({ declared }: Release): Release['declared']['app']['manifest'] =>
  declared.app.manifest;

export function assertGranted(wanted: string[], grants: string[]): void {
  const missing = wanted.filter((permission) => !grants.includes(permission));
  if (missing.length === 0) return;
  const flags = missing.map((permission) => `--grant ${permission}`).join(' ');
  throw new AppContractError(
    'PERMISSION_REQUIRED',
    `The app wants ${missing.join(', ')}, and nothing was changed. Consent at a terminal, or with ${flags}.`,
  );
}

/** Installs from the market or from a file, for the command line and the console alike. */
export class LocalShop implements Shop {
  readonly #gateway: Gateway;

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
  }

  async view(): Promise<MarketView> {
    const { host, settings } = this.#gateway;
    const url = settings.config.market?.url;
    const { offers, problem, source } = url
      ? await this.#market().then(
          (market) => ({ ...market, problem: undefined }),
          (error) => ({ offers: [], problem: messageOf(error), source: undefined }),
        )
      : { offers: [], problem: undefined, source: undefined };
    const entries = new Map<string, MarketEntry>(
      offers.map(({ id, name, description, ...offered }) => [
        id,
        { id, name, description, offered, updatable: false },
      ]),
    );
    for (const id of (await host.installs.active()).keys()) {
      const { current, previous } = await this.#installed(id);
      const { name, version, permissions } = manifestOf(current);
      const entry = entries.get(id) ?? {
        id,
        name,
        description: current.declared.app.invocation.description,
        offered: undefined,
      };
      const installed = {
        version,
        permissions,
        signed: current.signed,
        previousVersion: previous && manifestOf(previous).version,
      };
      entries.set(id, {
        ...entry,
        installed,
        updatable: entry.offered !== undefined && isNewer(entry.offered.version, version),
        foreignData: { previous: previous && (await this.#dataQuestion(id, previous)) },
      });
    }
    for (const entry of entries.values()) {
      if (entry.installed && !entry.updatable) continue;
      // A market's package is known by the market's keys, so its own hash is not needed here.
      const offered = await this.#dataQuestion(entry.id, { sha256: '', signed: true, market: source });
      entry.foreignData = { ...entry.foreignData, offered };
    }
    return { url, problem, apps: [...entries.values()].sort((a, b) => a.id.localeCompare(b.id)) };
  }

  async fetch(appId: string): Promise<Candidate> {
    const market = await this.#market();
    const offer = market.offers.find(({ id }) => id === appId);
    if (!offer)
      throw unknownApp(
        appId,
        market.offers.map(({ id }) => id),
      );
    const archive = await market.fetch(offer);
    const { declared, sha256 } = await readPackage(archive);
    const { id, version } = declared.app.manifest;
    if (id !== offer.id || version !== offer.version)
      throw invalidPackage(
        `The market lists ${offer.id} ${offer.version}, but that package is ${id} ${version}. Tell its publisher.`,
      );
    return { archive, declared, sha256, signed: true, market: market.source };
  }

  async order(
    action: Action,
    appId: string,
    { version, grants, data, approver }: MarketOrder,
  ): Promise<void> {
    const candidate = await this.fetch(appId);
    if (manifestOf(candidate).version !== version)
      throw new AppContractError('STALE_PLAN', 'The market has another version by now. Look at it again.');
    await this.activate(action, candidate, approver, {
      permissions: (wanted) => assertGranted(wanted, grants),
      data: () => data,
    });
  }

  /** False if exactly this package is active already. */
  async activate(action: Action, candidate: Candidate, approver: string, consent: Consent): Promise<boolean> {
    const { host, load } = this.#gateway;
    const { archive, ...current } = candidate;
    const { id: appId, version, permissions } = manifestOf(candidate);
    const from = action === 'update' ? await this.#installed(appId) : await host.installs.get(appId);
    if (from?.current.sha256 === candidate.sha256) return false;
    const before = from && manifestOf(from.current);
    if (before && action === 'install')
      throw new AppContractError(
        'INVALID_APP',
        `${appId} ${before.version} is installed. Use "gatehouse app update".`,
      );
    // An author may try out changes at one version; the market may only go forward.
    if (before && (candidate.signed ? !isNewer(version, before.version) : isNewer(before.version, version))) {
      throw new AppContractError(
        'INVALID_APP',
        `${appId} ${before.version} is installed, and ${version} is not newer. To go back, use "gatehouse app rollback".`,
      );
    }
    await load();
    if (!from && (BUNDLED_IDS.includes(appId) || host.has(appId))) {
      throw new AppContractError(
        'INVALID_APP',
        `The id "${appId}" belongs to a bundled app or one of the config, so this package cannot have it.`,
      );
    }
    await consent.permissions(permissions.filter((permission) => !before?.permissions.includes(permission)));
    const data = await this.#dataChoice(appId, current, consent.data);
    await this.#changing(appId, async () => {
      await host.installs.saveArchive(appId, archive);
      await host.installs.change({
        appId,
        from,
        to: { current, previous: from?.current },
        action,
        data,
        approver,
      });
    });
    return true;
  }

  /** The version that is left becomes the earlier one, so a second rollback undoes the first. */
  async rollback(appId: string, approver: string, choose: ChooseData): Promise<Release> {
    const { installs } = this.#gateway.host;
    const from = await this.#installed(appId);
    const { previous } = from;
    if (!previous)
      throw new AppContractError('INVALID_APP', `${appId} has no earlier version to go back to.`);
    const data = await this.#dataChoice(appId, previous, choose);
    await this.#changing(appId, async () => {
      await installs.archive(appId, previous.sha256);
      await installs.change({
        appId,
        from,
        to: { current: previous, previous: from.current },
        action: 'rollback',
        data,
        approver,
      });
    });
    return previous;
  }

  async uninstall(appId: string, approver: string): Promise<void> {
    const from = await this.#installed(appId);
    await this.#changing(appId, () =>
      this.#gateway.host.installs.change({ appId, from, to: undefined, action: 'uninstall', approver }),
    );
  }

  /** A package cannot migrate, so what was saved for another version may not suit this one. */
  async warnOfSettings(appId: string): Promise<void> {
    const { host, log } = this.#gateway;
    if (host.has(appId) && host.declaredConfiguration(appId))
      await host.configuration(appId).catch((error) => log(messageOf(error)));
  }

  async #dataQuestion(appId: string, next: Source): Promise<DataQuestion | undefined> {
    const foreign = await this.#gateway.host.installs.foreignData(appId, next);
    return (
      foreign && {
        data: describeData(foreign.data),
        from: describeSource(foreign.source),
        to: describeSource(next),
      }
    );
  }

  async #dataChoice(appId: string, next: Source, choose: ChooseData): Promise<DataChoice | undefined> {
    const question = await this.#dataQuestion(appId, next);
    return question && choose(question);
  }

  /** One at a time, so that none removes the archive that another is about to activate. */
  async #changing(appId: string, change: () => Promise<void>): Promise<void> {
    const { host } = this.#gateway;
    await host
      .storage(appId)
      .exclusively('install', () => change().finally(() => host.installs.sweep(appId)));
    await host.refreshApps();
  }

  async #installed(appId: string): Promise<Install> {
    const install = await this.#gateway.host.installs.get(appId);
    if (install) return install;
    throw new AppContractError(
      'UNKNOWN_APP',
      `${appId} is not installed. "gatehouse market refresh" lists what is.`,
    );
  }

  async #market(): Promise<Market & { source: MarketSource }> {
    const { accounts, settings } = this.#gateway;
    const { config, variables, baseDir, home } = settings;
    if (!config.market)
      throw new AppContractError(
        'INVALID_CONFIGURATION',
        'No market is configured. Add "market": { "url": …, "trustedRoot": … } to the config.',
      );
    const { url, trustedRoot } = variables.fill(config.market, ['market']);
    const cache = join(home, 'cache', 'market');
    const open = () => openMarket({ url, trustedRoot: resolvePath(baseDir, trustedRoot), cache });
    const storage = accounts.local.host.storage(''); // all accounts use one cache
    const market = await storage.exclusively('market', () =>
      config.store ? withSharedCache(storage, cache, open) : open(),
    );
    // The address as it was written, since a variable in it may hold a secret.
    return { ...market, source: { keys: market.keys, url: config.market.url } };
  }
}
