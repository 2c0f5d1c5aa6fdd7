import { AppContractError } from '../../sdk/index.js';

/** Object storage. Each method throws `FILES_UNAVAILABLE`, which is `retryable` unless a person must mend something. */
export interface Bucket {
  /** Tells it from any other. It holds no secret. */
  readonly address: string;
  put(key: string, content: Uint8Array): Promise<void>;
  /** Nothing, if the bucket answers and has no such object. */
  get(key: string): Promise<Buffer | undefined>;
  delete(key: string): Promise<void>;
  /** The names of up to 1,000 objects in a folder, which ends in a slash. */
  list(folder: string): Promise<string[]>;
}

const PROBE_KEY = 'checks/access';
const PROBE = Buffer.from('Gatehouse writes this to see that it can.\n');

/** Throws unless an object can be written and read back. */
export async function probe(bucket: Bucket): Promise<void> {
  await bucket.put(PROBE_KEY, PROBE);
  if ((await bucket.get(PROBE_KEY))?.equals(PROBE)) return;
  throw new AppContractError(
    'FILES_UNAVAILABLE',
    `${bucket.address} does not give back what is written to it. Check that files.url names an S3 bucket.`,
  );
}
