import { recordPlacement } from '../files/placement.js';
import { assertNoneAdded, type Moved, moveFiles, type Relocation } from '../files/relocation.js';
import { distrustRestored } from '../tasks/restored.js';
import { homeId } from './home-id.js';
import { Link } from './link.js';

/** Moves the files, and then binds the store to their new place and to this home. */
export async function relocate(relocation: Relocation, url: string | undefined): Promise<Moved> {
  const { home, placement } = relocation;
  const link = new Link({ home, url, afterRestore: distrustRestored, placement: 'changing' });
  try {
    return await link.use(async (backend) => {
      const moved = await moveFiles(backend, relocation);
      const id = url && (await homeId(home));
      await backend.write(async (db) => {
        await assertNoneAdded(db, moved);
        await recordPlacement(db, placement);
        if (id) await (await import('./postgres/identity.js')).bindHome(db, id);
      });
      return moved;
    });
  } finally {
    await link.close();
  }
}
