import { resolve, sep } from 'node:path';
import { expandHome } from '../platform/index.js';
import { fold } from './fold.js';
import { PathReader } from './path-reader.js';

const PROJECT = '${project}';
const FRESH_MS = 1000; // so that a call with 200 clauses does not ask the disk 200 times
const CACHED = 10_000;

/** A rule's folder: as written, with its links resolved, and both of these whatever the letter case. */
export interface Folder {
  written: string;
  real: string;
  folded: string[];
}

const known = new Map<string, Folder & { at: number }>();

/** Nothing, if it names the project and the caller has none. */
export function folderOf(text: string, project?: string): Folder | undefined {
  const usesProject = text.startsWith(PROJECT);
  if (usesProject && project === undefined) return undefined;
  const key = usesProject ? project + text.slice(PROJECT.length) : text;
  const cached = known.get(key);
  if (cached && Date.now() - cached.at < FRESH_MS) return cached;
  if (known.size >= CACHED) known.clear();
  const written = resolve(expandHome(key));
  const real = new PathReader(() => ({ isLocal: true, folders: [] })).strict(written)?.[0] ?? written;
  const folder = { written, real, folded: [fold(written), fold(real)], at: Date.now() };
  known.set(key, folder);
  return folder;
}

/** For two paths that are absolute and tidy. */
export const isUnder = (folder: string, path: string): boolean =>
  path.startsWith(folder) &&
  (path.length === folder.length || path[folder.length] === sep || folder.endsWith(sep));
