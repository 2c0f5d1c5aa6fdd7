import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

export function expandHome(path: string): string {
  return /^~(?:$|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : path;
}

export function resolvePath(baseDir: string, path: string): string {
  return resolve(baseDir, expandHome(path));
}

/** Whether a path is that folder or lies in it, by its names alone: links are not followed. */
export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** With links followed. A path that does not exist stays as it is. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** A working directory as a project. A program that has none is started in the user's home, or in the root of the disk. */
export function projectAt(folder: string): string | undefined {
  return folder === realPathOf(homedir()) || folder === dirname(folder) ? undefined : folder;
}
