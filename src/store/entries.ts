import type { ConfigurationRow, Database, Owner } from './tables.js';

type Table = 'notes' | 'credentials';

export async function readEntry(
  db: Database,
  table: Table,
  { scope, appId }: Owner,
  key: string,
): Promise<string | undefined> {
  const entry = db.selectFrom(table).where((row) => row.and({ scope, appId, key }));
  return (await entry.select('value').executeTakeFirst())?.value;
}

/** `undefined` deletes the entry. */
export async function writeEntry(
  db: Database,
  table: Table,
  { scope, appId }: Owner,
  key: string,
  value: string | undefined,
): Promise<void> {
  const owned = db.deleteFrom(table).where('scope', '=', scope).where('appId', '=', appId);
  await owned.where('key', '=', key).execute();
  if (value !== undefined) await db.insertInto(table).values({ scope, appId, key, value }).execute();
}

export function savedRow(db: Database, { scope, appId }: Owner): Promise<ConfigurationRow | undefined> {
  const saved = db.selectFrom('configurations').selectAll();
  return saved.where('scope', '=', scope).where('appId', '=', appId).executeTakeFirst();
}

/** The revision of the saved configuration. Every save raises it, even one that only changes a credential. */
export const savedRevision = async (db: Database, owner: Owner): Promise<number> =>
  (await savedRow(db, owner))?.revision ?? 0;
