import { type Kysely, sql } from 'kysely';
import { AppContractError } from '../sdk/index.js';
import { type ColumnTypes, MIGRATIONS } from './migrations.js';
import type { Database } from './tables.js';

export function assertKnownFormat(applied: number): void {
  if (applied <= MIGRATIONS.length) return;
  const message = `A newer Gatehouse wrote this store (format ${applied}; this one reads up to ${MIGRATIONS.length}). Upgrade Gatehouse, and restart it. Nothing was changed.`;
  throw new AppContractError('STORE_UNAVAILABLE', message);
}

/** Runs inside a transaction, so that processes which start together migrate once. */
export async function migrate(db: Database, types: ColumnTypes): Promise<void> {
  await sql`create table if not exists migrations (number integer primary key)`.execute(db);
  const history = db as unknown as Kysely<{ migrations: { number: number } }>;
  const applied = (await history.selectFrom('migrations').select('number').execute()).length;
  assertKnownFormat(applied);
  for (const [index, migration] of [...MIGRATIONS.entries()].slice(applied)) {
    await migration(db, types);
    await history
      .insertInto('migrations')
      .values({ number: index + 1 })
      .execute();
  }
}
