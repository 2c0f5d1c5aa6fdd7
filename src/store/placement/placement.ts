import { randomUUID, scrypt } from 'node:crypto';
import { promisify } from 'node:util';
import { AppContractError } from '../../sdk/index.js';
import { readEntry, writeEntry } from '../entries.js';
import type { Database } from '../tables.js';
import type { Bucket } from './bucket.js';

/** Where a process keeps files. All processes of a store must agree on it. */
export interface Placement {
  /** Default: only the home. */
  bucket?: Bucket;
  /** Other processes of the store have other homes. */
  separateHomes?: boolean;
  secretKey?: string;
}

interface Recorded {
  bucket?: string;
  /** Present where homes are separate. It shows whether a credential key is the same as the others'. */
  sharedKey?: { salt: string; proof: string };
}

const WHOLE_STORE = { scope: '', appId: '' };
const NOTE = 'placement';
const RELOCATE = 'stop the gateways and run "gatehouse store relocate"';

const derive = promisify<string, string, number, Buffer>(scrypt);
const proofOf = async ({ secretKey = '' }: Placement, salt: string): Promise<string> =>
  (await derive(secretKey, salt, 16)).toString('hex');

const refusal = (message: string): AppContractError => new AppContractError('INVALID_CONFIGURATION', message);
const placeNamed = (bucket?: string): string => (bucket ? `the bucket ${bucket}` : 'the home');

export async function recordedPlacement(db: Database): Promise<Recorded> {
  return JSON.parse((await readEntry(db, 'notes', WHOLE_STORE, NOTE)) ?? '{}');
}

export async function recordPlacement(db: Database, placement: Placement): Promise<void> {
  const salt = randomUUID();
  const recorded: Recorded = {
    bucket: placement.bucket?.address,
    sharedKey: placement.separateHomes ? { salt, proof: await proofOf(placement, salt) } : undefined,
  };
  await writeEntry(db, 'notes', WHOLE_STORE, NOTE, recorded.bucket && JSON.stringify(recorded));
}

export function assertSameBucket(recorded: Recorded, { bucket }: Placement): void {
  if (recorded.bucket === bucket?.address) return;
  throw refusal(
    `This store keeps its images and packages in ${placeNamed(recorded.bucket)}, but this gateway would keep them in ${placeNamed(bucket?.address)}. Start every gateway with the same "files". To move them, ${RELOCATE}.`,
  );
}

/** Refuses a process that would keep a part of the store's state where the others cannot get at it. */
export async function assertPlacement(recorded: Recorded, placement: Placement): Promise<void> {
  assertSameBucket(recorded, placement);
  const { sharedKey } = recorded;
  if (Boolean(sharedKey) !== Boolean(placement.separateHomes)) {
    throw refusal(
      `This store is set up for ${sharedKey ? 'separate homes' : 'one home'}, and files.separateHomes says otherwise. Give every replica the same value. To change it, ${RELOCATE}.`,
    );
  }
  if (sharedKey && sharedKey.proof !== (await proofOf(placement, sharedKey.salt))) {
    throw refusal(
      `GATEHOUSE_SECRET_KEY is not the one that this store's other replicas have, so they could not read each other's credentials. Set it to theirs. To change it for all, ${RELOCATE}, and save the credentials again.`,
    );
  }
}

/** A SQLite store that has no file yet can start using a bucket without a relocation. */
export async function admitToSqlite(db: Database, placement: Placement): Promise<void> {
  const recorded = await recordedPlacement(db);
  const has = (table: 'images' | 'installs') =>
    db.selectFrom(table).select('scope').limit(1).executeTakeFirst();
  if (placement.bucket && !recorded.bucket && !(await has('images')) && !(await has('installs')))
    await recordPlacement(db, placement);
  else await assertPlacement(recorded, placement);
}

/** For something that is kept in the home, where homes are separate. */
export function wouldSplit(cause: string, fix: string): AppContractError {
  return new AppContractError(
    'INVALID_CONFIGURATION',
    `${cause}, and with files.separateHomes each replica would have its own. ${fix}, or let all replicas share one home.`,
  );
}
