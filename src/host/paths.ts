import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export function expandHome(path: string): string {
  return /^~(?:$|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : path;
}

export function resolvePath(baseDir: string, path: string): string {
  return resolve(baseDir, expandHome(path));
}
