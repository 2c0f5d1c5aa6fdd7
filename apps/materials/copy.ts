import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { AppContractError } from 'gatehouse-mcp';
import type { PlannedFile } from './arrange.js';
import { sourceChanged } from './failures.js';
import { readContent, withSource } from './sources.js';

const PERMISSION_BITS = 0o777; // a private file stays private; setuid and the like are dropped

/** Copies one file, and checks against the approved hash both what was read and what was written. */
export async function copyVerified(
  { from, to, bytes, sha256 }: PlannedFile,
  folders: { source: string; target: string },
  signal: AbortSignal,
): Promise<void> {
  const isCopied = await withSource(join(folders.source, from), async (source, stats) => {
    if (Number(stats.size) !== bytes) return false;
    const copy = await open(join(folders.target, to), 'wx+', Number(stats.mode) & PERMISSION_BITS);
    try {
      const read = await readContent(source, bytes, signal, (chunk) => copy.writeFile(chunk));
      if (read.sha256 !== sha256) return false;
      await copy.utimes(stats.atime, stats.mtime);
      await copy.sync();
      if ((await readContent(copy, bytes, signal)).sha256 === sha256) return true;
      const message = `The copy of ${JSON.stringify(from)} does not match its SHA-256, so nothing was delivered. Check the destination's disk, or choose another.`;
      throw new AppContractError('PROVIDER_ERROR', message);
    } finally {
      await copy.close();
    }
  });
  if (!isCopied) throw sourceChanged(from);
}
