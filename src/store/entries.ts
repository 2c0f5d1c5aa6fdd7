import type { Database } from './tables.js';

type Table = 'notes' | 'credentials';

/** An app in an account. */
export interface Owner {
  scope: string;
  appId: string;
}

export async function readEntry(
  db: Database,
  table: Table,
  { scope, appId }: Owner,
  key: string,
): Promise<string | undefined> {
  const row = await db
    .selectFrom(table)
    .select('value')
    .where('scope', '=', scope)
    .where('appId', '=', appId)
    .where('key', '=', key)
    .executeTakeFirst();
  return row?.value;
}

/** `undefined` deletes the entry. */
export async function writeEntry(
  db: Database,
  table: Table,
  { scope, appId }: Owner,
  key: string,
  value: string | undefined,
): Promise<void> {
  await db
    .deleteFrom(table)
    .where('scope', '=', scope)
    .where('appId', '=', appId)
    .where('key', '=', key)
    .execute();
  if (value !== undefined) await db.insertInto(table).values({ scope, appId, key, value }).execute();
}
