import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import {
  Metadata,
  MetadataKind,
  MetaFile,
  Root,
  Snapshot,
  TargetFile,
  Targets,
  Timestamp,
} from '@tufjs/models';
import { sha256 } from '../../platform/index.js';
import { AppContractError, codeOf, DAY_MS, messageOf } from '../../sdk/index.js';
import { isInside } from './is-inside.js';
import { INDEX, indexShape, type MarketListing, targetOf } from './listing.js';
import { readPackage } from './read-package.js';
import { ensureSigner, readSigner, SIGNING_ROLES } from './signing-keys.js';

const ROOT_DAYS = 3650;

export const DEFAULT_DAYS = 90;

export interface Place {
  /** The folder that is served. */
  folder: string;
  keys: string;
  /** How long clients accept what is signed now. */
  days: number;
}

interface Contents {
  version: number;
  targets: Record<string, TargetFile>;
  offers: MarketListing[];
}

const refuse = (message: string): AppContractError => new AppContractError('INVALID_MARKET', message);
const fieldsOf = (version: number, days: number) => ({
  version,
  specVersion: '1.0.31',
  expires: new Date(Date.now() + days * DAY_MS).toISOString().replace(/\.\d+/, ''),
});
const factsOf = (content: Buffer): { length: number; hashes: { sha256: string } } => ({
  length: content.length,
  hashes: { sha256: sha256(content) },
});

async function assertKeysOutside({ folder, keys }: Place): Promise<void> {
  if (await isInside(folder, keys))
    throw refuse('The keys would be served with the market. Give --keys a folder outside it.');
}

async function put({ folder }: Place, path: string, content: Buffer): Promise<void> {
  const file = join(folder, path);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(`${file}.tmp`, content, { flush: true });
  await rename(`${file}.tmp`, file);
}

async function signed(place: Place, content: Root | Targets | Snapshot | Timestamp): Promise<Buffer> {
  const metadata = new Metadata(content);
  metadata.sign((await readSigner(place.keys, content.type)).sign);
  return Buffer.from(JSON.stringify(metadata.toJSON(), null, 1));
}

async function addTarget(place: Place, path: string, content: Buffer): Promise<Record<string, TargetFile>> {
  await put(place, `targets/${sha256(content)}.${path}`, content);
  return { [path]: new TargetFile({ path, ...factsOf(content) }) };
}

const versionFile = ({ keys }: Place): string => join(keys, 'last-version');

/** Old metadata is validly signed too, so only a note beside the keys can tell that it was put back. */
async function lastSigned(place: Place): Promise<number> {
  return existsSync(versionFile(place)) ? Number(await readFile(versionFile(place), 'utf8')) || 0 : 0;
}

/** The timestamp is written last, and all other files have new names, so no client sees a half-published market. */
async function release(place: Place, { version: last, targets, offers }: Contents): Promise<void> {
  const version = last + 1;
  const fields = fieldsOf(version, place.days);
  const index = await addTarget(place, INDEX, Buffer.from(JSON.stringify({ apps: offers }, null, 1)));
  const describe = (file: Buffer): MetaFile => new MetaFile({ version, ...factsOf(file) });
  const targetsFile = await signed(place, new Targets({ ...fields, targets: { ...targets, ...index } }));
  const snapshotFile = await signed(
    place,
    new Snapshot({ ...fields, meta: { 'targets.json': describe(targetsFile) } }),
  );
  const timestampFile = await signed(
    place,
    new Timestamp({ ...fields, snapshotMeta: describe(snapshotFile) }),
  );
  await put(place, `metadata/${version}.targets.json`, targetsFile);
  await put(place, `metadata/${version}.snapshot.json`, snapshotFile);
  await put(place, 'metadata/timestamp.json', timestampFile);
  await writeFile(versionFile(place), `${version}\n`);
}

/** Whoever can write to the served folder must not get their changes signed, so it is checked against our own keys. */
async function readContents(place: Place): Promise<Contents> {
  const readJson = async (path: string) =>
    JSON.parse(await readFile(join(place.folder, 'metadata', path), 'utf8'));
  if (!existsSync(join(place.folder, 'metadata')))
    throw refuse(
      `${place.folder} is not a market. Check the path, or make one with "gatehouse market init".`,
    );
  const [timestampSigner, snapshotSigner, targetsSigner] = await Promise.all([
    readSigner(place.keys, 'timestamp'),
    readSigner(place.keys, 'snapshot'),
    readSigner(place.keys, 'targets'),
  ]);
  try {
    const timestamp = Metadata.fromJSON(MetadataKind.Timestamp, await readJson('timestamp.json'));
    timestampSigner.key.verifySignature(timestamp);
    const { version } = timestamp.signed;
    snapshotSigner.key.verifySignature(
      Metadata.fromJSON(MetadataKind.Snapshot, await readJson(`${version}.snapshot.json`)),
    );
    const metadata = Metadata.fromJSON(MetadataKind.Targets, await readJson(`${version}.targets.json`));
    targetsSigner.key.verifySignature(metadata);
    const { targets } = metadata.signed;
    const index = await readFile(join(place.folder, 'targets', `${targets[INDEX]?.hashes.sha256}.${INDEX}`));
    if (metadata.signed.version !== version || sha256(index) !== targets[INDEX]?.hashes.sha256)
      throw new Error('its files do not belong together');
    return { version, targets, offers: indexShape.parse(JSON.parse(index.toString())).apps };
  } catch (error) {
    throw refuse(
      `${place.folder} is not a market that these keys signed, or it was changed: ${messageOf(error)}. Nothing was signed.`,
    );
  }
}

async function changing(place: Place, change: (contents: Contents) => Promise<Contents>): Promise<void> {
  await assertKeysOutside(place);
  await readSigner(place.keys, 'targets');
  const lock = join(place.keys, 'publishing');
  await writeFile(lock, '', { flag: 'wx' }).catch((error) => {
    throw refuse(
      codeOf(error) === 'EEXIST'
        ? `Another command is publishing. If none is, delete ${lock}.`
        : `${lock} cannot be written (${codeOf(error)}). Make the folder of the keys writable.`,
    );
  });
  try {
    const [contents, last] = await Promise.all([readContents(place), lastSigned(place)]);
    if (contents.version < last)
      throw refuse(
        `${place.folder} is at version ${contents.version}, and these keys have signed ${last}, so it is an old copy or another market. Use the latest copy, and keys of its own for each market. To sign this one all the same, delete ${versionFile(place)}.`,
      );
    await release(place, await change(contents));
  } finally {
    await rm(lock);
  }
}

/** Returns the path of the root, which clients must get by a way that they trust. */
export async function initMarket(place: Place): Promise<string> {
  const rootFile = resolve(place.folder, 'metadata', 'root.json');
  await assertKeysOutside(place);
  if (existsSync(rootFile)) throw refuse(`${place.folder} is a market already, and was left as it is.`);
  const root = new Root({ ...fieldsOf(1, ROOT_DAYS), consistentSnapshot: true });
  for (const role of SIGNING_ROLES) root.addKey((await ensureSigner(place.keys, role)).key, role);
  const content = await signed(place, root);
  // Clients that knew a lost market of these keys would take version 1 for a rollback.
  await release(place, { version: await lastSigned(place), targets: {}, offers: [] });
  for (const name of ['1.root.json', 'root.json']) await put(place, `metadata/${name}`, content);
  return rootFile;
}

export async function publish(place: Place, archive: Buffer): Promise<MarketListing> {
  const { declared, sha256: hash } = await readPackage(archive);
  const { id, version, name, permissions } = declared.app.manifest;
  const offer = { id, version, name, permissions, description: declared.app.invocation.description };
  await changing(place, async ({ targets, offers, ...contents }) => {
    const path = targetOf(offer);
    const earlier = targets[path]?.hashes.sha256;
    if (earlier && earlier !== hash)
      throw refuse(`${id} ${version} is published already, with other contents. Raise its version.`);
    return {
      ...contents,
      targets: { ...targets, ...(await addTarget(place, path, archive)) },
      offers: earlier ? offers : [...offers, offer],
    };
  });
  return offer;
}

/** Signs the same contents again, with a new expiry. */
export function renew(place: Place): Promise<void> {
  return changing(place, async (contents) => contents);
}
