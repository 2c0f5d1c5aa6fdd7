import { createHash } from 'node:crypto';
import { type BigIntStats, constants } from 'node:fs';
import { type FileHandle, lstat, open, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { unlessUnreadable } from './failures.js';
import type { Content, Source } from './plan.js';

const CHUNK_BYTES = 1024 * 1024;
const CLOCK_TICK_MS = 2000; // FAT's, the coarsest: a second write within one tick leaves the stamp as it was

// Without O_NONBLOCK, opening a FIFO would wait for a writer for ever.
const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

const stampOf = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string =>
  [ino, size, mtimeNs, ctimeNs].join();

const hasNoLink = async (path: string): Promise<boolean> =>
  (await realpath(path).catch(unlessUnreadable)) === path;

/** Opens a regular file to which no link leads. Anything else gives `undefined`. */
export async function withSource<T>(
  path: string,
  use: (file: FileHandle, stats: BigIntStats) => Promise<T>,
): Promise<T | undefined> {
  if (!(await hasNoLink(path))) return undefined;
  const file = await open(path, READ_FLAGS).catch(unlessUnreadable);
  if (!file) return undefined;
  try {
    const stats = await file.stat({ bigint: true });
    return stats.isFile() ? await use(file, stats) : undefined;
  } finally {
    await file.close();
  }
}

/** Hashes the first `size` bytes through one small buffer, so a file that keeps growing still ends. */
export async function readContent(
  file: FileHandle,
  size: number,
  signal: AbortSignal,
  onChunk?: (chunk: Buffer) => Promise<void>,
): Promise<Content> {
  const hash = createHash('sha256');
  const buffer = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES));
  let bytes = 0;
  while (bytes < size) {
    signal.throwIfAborted();
    const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, size - bytes), bytes);
    if (bytesRead === 0) break;
    const chunk = buffer.subarray(0, bytesRead);
    hash.update(chunk);
    await onChunk?.(chunk);
    bytes += bytesRead;
  }
  return { bytes, sha256: hash.digest('hex') };
}

/** A file as it is now, or `undefined` if it cannot be read. It is hashed unless `known` still holds. */
export function readSource(
  folder: string,
  path: string,
  known: Source | undefined,
  signal: AbortSignal,
): Promise<Source | undefined> {
  return withSource(join(folder, path), async (file, stats) => {
    const stamp = stampOf(stats);
    if (known?.stamp === stamp) return known;
    const isSettled = Date.now() - Number(stats.ctimeMs) > CLOCK_TICK_MS;
    const content = await readContent(file, Number(stats.size), signal);
    return { path, ...content, stamp: isSettled ? stamp : undefined };
  });
}

/** A file that was only touched is unchanged. */
export async function isUnchanged(folder: string, source: Source, signal: AbortSignal): Promise<boolean> {
  const path = join(folder, source.path);
  const stats = source.stamp && (await lstat(path, { bigint: true }).catch(unlessUnreadable));
  if (stats && stampOf(stats) === source.stamp) return hasNoLink(path);
  return (await readSource(folder, source.path, undefined, signal))?.sha256 === source.sha256;
}
