import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { AppContractError, codeOf, messageOf } from '../sdk/index.js';

const NO_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG'];

/** Readers see the old file or the whole new one, also after a crash. */
export async function writeAtomically(
  path: string,
  content: string | Uint8Array,
  mode = 0o600,
): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, content, { mode, flush: true });
    await rename(draft, path);
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => undefined); // the first error is the one that tells
    if (!NO_ROOM.includes(codeOf(cause) ?? '')) throw cause;
    const message = `There is no room to write ${path} (${messageOf(cause)}). Free some disk space, then try again.`;
    throw new AppContractError('STORE_UNAVAILABLE', message, { retryable: true, cause });
  }
}

/** Processes that start together all get the text of the one that came first. */
export async function readOrCreate(path: string, content: string): Promise<string> {
  if (existsSync(path)) return readFile(path, 'utf8'); // which needs no room on the disk
  const draft = `${path}.${randomUUID()}`;
  await writeAtomically(draft, content);
  try {
    await link(draft, path);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    await rm(draft);
  }
  return readFile(path, 'utf8');
}
