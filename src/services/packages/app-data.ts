import { readdir, rm } from 'node:fs/promises';
import { type Database, type Files, imageFolder, type Owner } from '../../store/index.js';

/** Every table whose rows an app reaches by its id. The audit trail is the account's, and not the app's. */
const TABLES = ['records', 'configurations', 'credentials', 'images', 'tasks', 'notes'] as const;
/** The key of the one note that is about the data, and no part of it. */
export const UNINSTALLED = 'uninstalled package';
const BUCKET_PAGE = 1000; // one sweep lists no more objects than this

/** How much is kept under an app's id: the rows of each table, and whether its folder holds more than images. */
export type AppData = Record<(typeof TABLES)[number], number> & { folder: boolean };

const folderOf = (files: Files, { scope, appId }: Owner): string => files.path(`${scope}/${appId}`);

/** Nothing, if the id has no data. */
export async function findData(db: Database, files: Files, owner: Owner): Promise<AppData | undefined> {
  const counts = await db
    .selectNoFrom(
      TABLES.map((table) =>
        db
          .selectFrom(table)
          .select(({ fn }) => fn.countAll().as('count'))
          .where('scope', '=', owner.scope)
          .where('appId', '=', owner.appId)
          .$if(table === 'notes', (notes) => notes.where('key', '!=', UNINSTALLED))
          .as(table),
      ),
    )
    .executeTakeFirstOrThrow();
  const names = await readdir(folderOf(files, owner)).catch(() => []);
  const data = {
    ...Object.fromEntries(TABLES.map((table) => [table, Number(counts[table])])),
    folder: names.some((name) => name !== 'images'),
  } as AppData;
  return Object.values(data).some(Boolean) ? data : undefined;
}

export async function deleteRows(db: Database, owner: Owner): Promise<void> {
  const { scope, appId } = owner;
  for (const table of TABLES)
    await db.deleteFrom(table).where('scope', '=', scope).where('appId', '=', appId).execute();
  const images = imageFolder(owner);
  await db
    .deleteFrom('unsentFiles')
    .where(({ eb, fn, lit }) => eb(fn('substr', ['key', lit(1), lit(images.length)]), '=', images))
    .execute();
}

/** Comes after the rows are gone. A package reaches a file only through its row, so a crash in between leaks nothing. */
export async function deleteFiles(files: Files, owner: Owner, { images }: AppData): Promise<void> {
  for (let left = images; left > 0; left -= BUCKET_PAGE) await files.sweep(imageFolder(owner), []);
  await rm(folderOf(files, owner), { recursive: true, force: true });
}

/** Such as "2 records, its saved configuration". */
export function describeData(data: AppData): string {
  const counted = (count: number, noun: string): string | false =>
    count > 0 && `${count} ${noun}${count === 1 ? '' : 's'}`;
  return [
    counted(data.records, 'record'),
    data.configurations > 0 && 'a saved configuration',
    counted(data.credentials, 'credential'),
    counted(data.images, 'image'),
    counted(data.tasks, 'task result'),
    counted(data.notes, 'internal note'),
    data.folder && 'a data folder',
  ]
    .filter(Boolean)
    .join(', ');
}
