import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Metadata, MetadataKind } from '@tufjs/models';
import compareVersions from 'semver/functions/compare.js';
import { Updater } from 'tuf-js';
import { sha256, writeAtomically } from '../../platform/index.js';
import { AppContractError, messageOf } from '../../sdk/index.js';
import { INDEX, indexShape, type MarketListing, targetOf } from './listing.js';
import { MAX_ARCHIVE_BYTES } from './read-package.js';

const FETCH_MS = 120_000;

interface MarketSettings {
  url: string;
  /** The path of the root that the user chose to trust. None is ever taken from the server. */
  trustedRoot: string;
  /** Where the metadata that was last accepted is kept, so that older metadata is detected. */
  cache: string;
}

/** What tuf-js says, what that means, and what to do. */
const EXPLANATIONS: [RegExp, string, string][] = [
  [
    /expired/i,
    "The market's signed metadata has expired",
    'Its publisher must run "gatehouse market refresh <dir> --keys <dir>". Check this machine\'s clock too.',
  ],
  [
    /less than current version|version.*rollback|Expected .*version/i,
    'The market offers older metadata than it did before, which may be a rollback attack',
    'Tell its publisher.',
  ],
  [
    /signed by \d+\/\d+ keys|signature/i,
    'The market is not signed by the keys of market.trustedRoot',
    'Check that file, and the URL.',
  ],
  [
    /hash|length/i,
    'A file of the market is not the one that was signed',
    'Try again, and then tell its publisher.',
  ],
  [
    /fetch failed|download|abort|timeout/i,
    'The market cannot be reached',
    'Check market.url and the network.',
  ],
];

async function verified<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof AppContractError) throw cause;
    const [, meaning = 'The market cannot be verified', advice = 'Check market.url and market.trustedRoot.'] =
      EXPLANATIONS.find(([sign]) => sign.test(messageOf(cause))) ?? [];
    throw new AppContractError(
      'INVALID_MARKET',
      `${meaning} (${messageOf(cause)}). Nothing was changed. ${advice}`,
      { cause },
    );
  }
}

async function download(updater: Updater, path: string): Promise<Buffer> {
  const target = await updater.getTargetInfo(path);
  if (!target || target.length > MAX_ARCHIVE_BYTES)
    throw new Error(`it lists ${path}, and has no such file of an allowed size`);
  const folder = await mkdtemp(join(tmpdir(), 'gatehouse-download-'));
  try {
    return await readFile(await updater.downloadTarget(target, join(folder, 'target')));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function trustStore({ trustedRoot, cache }: MarketSettings): Promise<string> {
  const root = await readFile(trustedRoot).catch(() => {
    throw new AppContractError(
      'INVALID_MARKET',
      `market.trustedRoot must be a file on this machine, and ${trustedRoot} cannot be read. Get the market's root.json from its publisher.`,
    );
  });
  const folder = join(cache, sha256(root).slice(0, 16));
  const file = join(folder, 'root.json');
  // An existing file may be a later root by now, signed by this one.
  if (!existsSync(file)) await writeAtomically(file, root);
  return folder;
}

/** Hashes the keys themselves, because a publisher chooses their ids, and a copy of the file may be laid out differently. */
async function rootKeysOf(trustedRoot: string): Promise<string> {
  const text = await readFile(trustedRoot, 'utf8');
  const { keys, roles } = Metadata.fromJSON(MetadataKind.Root, JSON.parse(text)).signed;
  const publicKeys = roles.root?.keyIDs.map((id) => keys[id]?.keyVal.public).sort();
  return sha256(JSON.stringify([roles.root?.threshold, publicKeys]));
}

export interface Market {
  /** A hash of the trusted root's keys, which tells this market from any other. */
  keys: string;
  /** The latest version of each app. */
  offers: MarketListing[];
  fetch(offer: MarketListing): Promise<Buffer>;
}

/** Gets and verifies the market's metadata. One process at a time may use a cache. */
export function openMarket(settings: MarketSettings): Promise<Market> {
  return verified(async () => {
    const url = settings.url.replace(/\/+$/, '');
    const config = { fetchTimeout: FETCH_MS, fetchRetry: 0 };
    const updater = new Updater({
      metadataDir: await trustStore(settings),
      metadataBaseUrl: `${url}/metadata`,
      targetBaseUrl: `${url}/targets`,
      config,
    });
    await updater.refresh();
    const { apps } = indexShape.parse(JSON.parse((await download(updater, INDEX)).toString()));
    const latest = new Map(
      apps.sort((a, b) => compareVersions(a.version, b.version)).map((offer) => [offer.id, offer]),
    );
    return {
      keys: await rootKeysOf(settings.trustedRoot),
      offers: [...latest.values()],
      fetch: (offer) => verified(() => download(updater, targetOf(offer))),
    };
  });
}
