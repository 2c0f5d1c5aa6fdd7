import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from '../../platform/index.js';
import type { AppStorage } from '../app-storage/index.js';

const NOTE = 'market metadata';

/** Keeps the market's accepted metadata in the store. Otherwise a new home would take an older market for the latest. */
export async function withSharedCache<T>(
  storage: AppStorage,
  cache: string,
  work: () => Promise<T>,
): Promise<T> {
  const accepted = ((await storage.note(NOTE)) ?? {}) as Record<string, string>;
  for (const [name, text] of Object.entries(accepted)) await writeAtomically(join(cache, name), text);
  try {
    return await work();
  } finally {
    // Also after a failure, which may follow a new root that was accepted.
    for (const name of await readdir(cache, { recursive: true }).catch(() => [])) {
      if (name.endsWith('.json'))
        accepted[name.replaceAll('\\', '/')] = await readFile(join(cache, name), 'utf8');
    }
    await storage.saveNote(NOTE, accepted);
  }
}
