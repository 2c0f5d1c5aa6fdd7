import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../sdk/index.js';
import { type Bucket, recordedPlacement } from '../placement/index.js';
import type { Store } from '../store.js';
import type { Database } from '../tables.js';

const RETRY_MS = 5000;

export async function unsentContent(db: Database, key: string): Promise<Buffer | undefined> {
  const row = await db.selectFrom('unsentFiles').select('content').where('key', '=', key).executeTakeFirst();
  return row && Buffer.from(row.content);
}

/** Files that wait for the bucket. They wait in the store, so that they outlive a home and any replica can send them. */
export class UploadQueue {
  #sending?: Promise<void>;

  constructor(
    private readonly store: Store,
    private readonly bucket: Bucket | undefined,
    private readonly closing: AbortSignal,
    private readonly log: (message: string) => void,
  ) {}

  async add(key: string, content: Buffer): Promise<void> {
    await this.store.write((db) => db.insertInto('unsentFiles').values({ key, content }).execute(), {
      quiet: true,
    });
    this.keepSending();
  }

  get(key: string): Promise<Buffer | undefined> {
    return this.store.read((db) => unsentContent(db, key));
  }

  /** From now until the host closes. */
  keepSending(): void {
    if (this.bucket) this.#sending ??= this.#repeat(this.bucket);
  }

  async #repeat(bucket: Bucket): Promise<void> {
    let lastProblem = '';
    for (;;) {
      await sleep(RETRY_MS, undefined, { ref: false });
      if (this.closing.aborted) return;
      const problem = await this.#sendAll(bucket).then(() => '', messageOf);
      if (problem && problem !== lastProblem) this.log(problem);
      lastProblem = problem;
    }
  }

  async #sendAll(bucket: Bucket): Promise<void> {
    const store = this.store;
    for (const { key } of await store.read((db) => db.selectFrom('unsentFiles').select('key').execute())) {
      if ((await store.read(recordedPlacement)).bucket !== bucket.address) return; // moved since this process started
      const content = await this.get(key);
      if (!content) continue; // another replica was quicker
      await bucket.put(key, content);
      await store.write((db) => db.deleteFrom('unsentFiles').where('key', '=', key).execute(), {
        quiet: true,
      });
    }
  }
}
