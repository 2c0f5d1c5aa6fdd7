import type { SelectQueryBuilder } from 'kysely';
import { AppContractError, type AppRecord, assertJsonObject } from '../../sdk/index.js';
import {
  type Database,
  type Owner,
  readEntry,
  type Store,
  type Tables,
  writeEntry,
} from '../../store/index.js';

export const RECORD_LIMITS = {
  storageWriteBytes: 16 * 1024,
  storageRecords: 1000,
  storageBytes: 8 * 1024 * 1024,
};
const PAGE_SIZE = 100;
const DELETED = 'highest deleted revision';

const recordsOf = (db: Database, owner: Owner): SelectQueryBuilder<Tables, 'records', object> =>
  db.selectFrom('records').where((record) => record.and({ ...owner }));
const parsed = ({ key, value, revision }: { key: string; value: string; revision: number }): AppRecord => ({
  key,
  value: JSON.parse(value),
  revision,
});
const overLimit = (message: string): AppContractError => new AppContractError('LIMIT_EXCEEDED', message);

/** The JSON records of one app in one account. A write names the revision that it replaces. */
export class AppRecords {
  constructor(
    private readonly store: Store,
    private readonly owner: Owner,
  ) {}

  async get(key: string): Promise<AppRecord | null> {
    const row = await this.store.read((db) =>
      recordsOf(db, this.owner).selectAll().where('key', '=', key).executeTakeFirst(),
    );
    return row ? parsed(row) : null;
  }

  async list({ prefix = '', cursor = '' }): Promise<{ records: AppRecord[]; nextCursor?: string }> {
    const rows = await this.store.read((db) =>
      recordsOf(db, this.owner)
        .selectAll()
        .where('key', '>', cursor)
        .where(({ eb, fn, lit, val }) =>
          eb(fn('substr', ['key', lit(1), fn('length', [val(prefix)])]), '=', prefix),
        )
        .orderBy('key')
        .limit(PAGE_SIZE + 1)
        .execute(),
    );
    const records = rows.slice(0, PAGE_SIZE).map(parsed);
    return { records, ...(rows.length > PAGE_SIZE && { nextCursor: records.at(-1)?.key }) };
  }

  put({ key, value, revision }: AppRecord): Promise<AppRecord> {
    assertJsonObject({ value }, 'The record');
    const text = JSON.stringify(value);
    const bytes = Buffer.byteLength(text);
    if (bytes > RECORD_LIMITS.storageWriteBytes) throw overLimit('A record is limited to 16 KiB. Split it.');
    return this.store.write(async (db) => {
      await this.#remove(db, key, revision);
      const used = await recordsOf(db, this.owner)
        .select(({ fn }) => [fn.countAll().as('count'), fn.sum('bytes').as('bytes')])
        .executeTakeFirstOrThrow();
      if (
        Number(used.count) >= RECORD_LIMITS.storageRecords ||
        Number(used.bytes) + bytes > RECORD_LIMITS.storageBytes
      ) {
        throw overLimit('An app is limited to 1,000 records and 8 MiB. Delete some first.');
      }
      // A record that is made again starts above every deleted one, so that no old revision can fit it.
      const next = (revision || (await this.#highestDeleted(db))) + 1;
      await db
        .insertInto('records')
        .values({ ...this.owner, key, value: text, revision: next, bytes })
        .execute();
      return { key, value, revision: next };
    });
  }

  delete(key: string, revision: number): Promise<void> {
    return this.store.write(async (db) => {
      await this.#remove(db, key, revision);
      const highest = Math.max(revision, await this.#highestDeleted(db));
      await writeEntry(db, 'notes', this.owner, DELETED, String(highest));
    });
  }

  async #highestDeleted(db: Database): Promise<number> {
    return Number((await readEntry(db, 'notes', this.owner, DELETED)) ?? 0);
  }

  async #remove(db: Database, key: string, revision: number): Promise<void> {
    const removed = await db
      .deleteFrom('records')
      .where((record) => record.and({ ...this.owner, key }))
      .returning('revision')
      .executeTakeFirst();
    if ((removed?.revision ?? 0) === revision) return;
    throw new AppContractError(
      'STALE_RECORD',
      `The record is at revision ${removed?.revision ?? 0}, so nothing was changed. Read it again.`,
    );
  }
}
