import type { Owner } from './entries.js';
import type { ConfigurationRow, Database } from './tables.js';

export function savedRow(db: Database, { scope, appId }: Owner): Promise<ConfigurationRow | undefined> {
  return db
    .selectFrom('configurations')
    .selectAll()
    .where('scope', '=', scope)
    .where('appId', '=', appId)
    .executeTakeFirst();
}

/** Every save raises it, also that of a credential. */
export const savedRevision = async (db: Database, owner: Owner): Promise<number> =>
  (await savedRow(db, owner))?.revision ?? 0;
