import type { StoreOptions } from './backend.js';
import { DatabaseConnection } from './connection.js';
import { assertNoneAdded, type Moved, moveFiles, type Relocation } from './files/index.js';
import { homeId } from './home-id.js';
import { recordPlacement } from './placement/index.js';

/** Moves the files, and then binds the store to their new place and to this home. */
export async function relocate(
  relocation: Relocation,
  url: string | undefined,
  afterRestore: StoreOptions['afterRestore'],
): Promise<Moved> {
  const { home, placement } = relocation;
  const connection = new DatabaseConnection({ home, url, afterRestore, placement: 'changing' });
  try {
    return await connection.use(async (backend) => {
      const moved = await moveFiles(backend, relocation);
      const id = url && (await homeId(home));
      await backend.write(async (db) => {
        await assertNoneAdded(db, moved);
        await recordPlacement(db, placement);
        if (id) await (await import('./postgres/index.js')).bindHome(db, id);
      });
      return moved;
    });
  } finally {
    await connection.close();
  }
}
