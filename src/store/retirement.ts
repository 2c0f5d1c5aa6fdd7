import { sql } from 'kysely';
import type { Database } from './tables.js';

export const RETIRED = 'it was copied to PostgreSQL, and is retired';

/** The incarnation of the PostgreSQL store that a SQLite one was copied to. */
export async function retiredFor(sqlite: Database): Promise<string | undefined> {
  const marked = await sql`select name from sqlite_master where name = 'retired'`.execute(sqlite);
  if (marked.rows.length === 0) return undefined;
  return (await sql<{ successor: string }>`select successor from retired`.execute(sqlite)).rows[0]?.successor;
}

/** By triggers, so that a process which already has the file open can spend no ticket in it either. */
export async function retire(sqlite: Database, tables: string[], successor: string): Promise<void> {
  await sql`create table retired as select ${sql.lit(successor)} as successor`.execute(sqlite);
  for (const table of tables) {
    for (const change of ['insert', 'update', 'delete']) {
      await sql`create trigger ${sql.id(`retired ${change} ${table}`)} before ${sql.raw(change)} on ${sql.table(table)}
        begin select raise(abort, ${sql.lit(RETIRED)}); end`.execute(sqlite);
    }
  }
}
