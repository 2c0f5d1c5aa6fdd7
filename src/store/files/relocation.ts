import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from '../../platform/index.js';
import { AppContractError } from '../../sdk/index.js';
import type { Backend } from '../backend.js';
import { type Placement, probe, recordedPlacement, wouldSplit } from '../placement/index.js';
import type { Database } from '../tables.js';
import { ifIntact, readInHome } from './files.js';
import { archiveFile, imageFile, type StoredFile } from './names.js';
import { unsentContent } from './upload-queue.js';

const AT_ONCE = 4;

export interface Relocation {
  home: string;
  placement: Placement;
  /** Go on though some files are nowhere to be found. */
  skipMissing?: boolean;
}

export interface Moved {
  keys: Set<string>;
  missing: string[];
}

async function filesOf(db: Database): Promise<StoredFile[]> {
  const images = await db.selectFrom('images').select(['scope', 'appId', 'id', 'sha256']).execute();
  const archives = (await db.selectFrom('installs').selectAll().execute()).flatMap((row) => {
    const { current, previous }: Record<string, { sha256: string } | undefined> = JSON.parse(row.releases);
    return [current, previous].flatMap((release) => (release ? archiveFile(row, release.sha256) : []));
  });
  return [...images.map(imageFile), ...archives];
}

const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

/** Refuses if app data or a keyring credential exists only on this machine, since other replicas could not use it. */
async function assertNothingStays(source: Backend, home: string): Promise<void> {
  for (const scope of (await namesIn(home)).filter((name) => /^[0-9a-f]{64}$/.test(name))) {
    for (const appId of await namesIn(join(home, scope))) {
      const dataDir = join(home, scope, appId, 'data');
      if ((await namesIn(dataDir)).length > 0)
        throw wouldSplit(`${appId} has data in ${dataDir}`, 'Remove the app and move that folder away');
    }
  }
  const sealed = await source.read((db) =>
    db.selectFrom('credentials').select('appId').where('value', 'like', 'keyring.%').executeTakeFirst(),
  );
  if (sealed) {
    throw wouldSplit(
      `A credential of ${sealed.appId} is sealed with a key in this machine's keyring`,
      'Save it again with GATEHOUSE_SECRET_KEY set and separateHomes still off',
    );
  }
}

/** Puts every file that the store names where `placement` says. It removes none, so it can be cut off and repeated. */
export async function moveFiles(
  source: Backend,
  { home, placement, skipMissing }: Relocation,
): Promise<Moved> {
  const { bucket, separateHomes } = placement;
  if (separateHomes) await assertNothingStays(source, home);
  if (bucket) await probe(bucket);
  const files = await source.read(filesOf);
  const missing: string[] = [];

  async function move(file: StoredFile): Promise<void> {
    if (ifIntact(file, await bucket?.get(file.key))) return;
    const inHome = await readInHome(home, file);
    const content = inHome ?? ifIntact(file, await source.read((db) => unsentContent(db, file.key)));
    if (!content) missing.push(file.key);
    else if (bucket) await bucket.put(file.key, content);
    else if (!inHome) await writeAtomically(join(home, file.key), content);
  }
  // Files that stay in their home need no check.
  if (bucket || (await source.read(recordedPlacement)).bucket) {
    for (let start = 0; start < files.length; start += AT_ONCE)
      await Promise.all(files.slice(start, start + AT_ONCE).map(move));
  }
  if (missing.length > 0 && !skipMissing) {
    throw new AppContractError(
      'FILES_UNAVAILABLE',
      `${missing.length} of ${files.length} files are missing or changed, such as ${missing[0]}. Copy them into ${bucket?.address ?? home} from the old bucket or a backup, or go on without them with --skip-missing. The store is as it was.`,
    );
  }
  return { keys: new Set(files.map(({ key }) => key)), missing };
}

/** For the transaction that ends a move. */
export async function assertNoneAdded(db: Database, { keys }: Moved): Promise<void> {
  if ((await filesOf(db)).every(({ key }) => keys.has(key))) return;
  throw new AppContractError(
    'STALE_PLAN',
    'A gateway stored a file meanwhile. Stop the gateways, and run this again. The store is as it was.',
  );
}
