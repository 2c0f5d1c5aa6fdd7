import { randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fieldsOf } from './note.mjs';

/**
 * After a crash the file is the old one or the new one, never a part.
 * @param {string} file
 * @param {string | Uint8Array} content
 */
export async function writeAtomically(file, content) {
  const draft = `${file}.${randomUUID()}.tmp`;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  try {
    const handle = await open(draft, 'wx', 0o600);
    await handle
      .writeFile(content)
      .then(() => handle.sync())
      .finally(() => handle.close());
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/**
 * For a `catch`: only a missing file gives nothing.
 * @param {unknown} error
 * @returns {undefined}
 */
export function unlessMissing(error) {
  if (fieldsOf(error).code !== 'ENOENT') throw error;
}
