import { selectTasks } from '../../host/index.js';
import { digestOf } from '../../platform/index.js';
import {
  type Database,
  type Owner,
  readEntry,
  savedRevision,
  type Transaction,
  writeEntry,
} from '../../store/index.js';
import { type AppData, UNINSTALLED } from './app-data.js';
import type { Source } from './source.js';

/** Records the data of an uninstalled app, to notice later whether an app of the config has added to it. */
interface Uninstalled {
  source: Source;
  at: number;
  state: string;
}

/** Without the tasks, whose number falls as old ones are removed. */
async function stateOf(db: Database, owner: Owner, data: AppData): Promise<string> {
  return digestOf({ ...data, tasks: 0, configurations: await savedRevision(db, owner) });
}

export async function recordUninstall(
  { db, now }: Transaction,
  owner: Owner,
  { sha256, signed, market }: Source,
  data: AppData,
): Promise<void> {
  const note: Uninstalled = {
    source: { sha256, signed, market },
    at: now,
    state: await stateOf(db, owner, data),
  };
  await writeEntry(db, 'notes', owner, UNINSTALLED, JSON.stringify(note));
}

export function forgetUninstall(db: Database, owner: Owner): Promise<void> {
  return writeEntry(db, 'notes', owner, UNINSTALLED, undefined);
}

/** The source of the uninstalled package, if all of this data is its own. */
export async function uninstalledSource(
  db: Database,
  owner: Owner,
  data: AppData,
): Promise<Source | undefined> {
  const text = await readEntry(db, 'notes', owner, UNINSTALLED);
  if (text === undefined) return undefined;
  const { source, at, state }: Uninstalled = JSON.parse(text);
  const laterTask = await selectTasks(db, owner.scope, { appId: owner.appId, limit: 1 })
    .where('createdAt', '>', at)
    .executeTakeFirst();
  return !laterTask && state === (await stateOf(db, owner, data)) ? source : undefined;
}
