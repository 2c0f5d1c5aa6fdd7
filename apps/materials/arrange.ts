import { posix } from 'node:path';
import { hasExtension, typeOf } from './file-types.js';
import { MANIFEST_NAME, Names } from './names.js';
import type { Content, Options, Plan, Source } from './plan.js';

export interface PlannedFile extends Content {
  from: string;
  to: string;
}

interface Duplicate {
  path: string;
  sameAs: string;
}

interface Arrangement {
  files: PlannedFile[];
  bytes: number;
  duplicates: Duplicate[];
  /** How many files got another name, since theirs was taken or too long. */
  renamed: number;
  missingExtensions: string[];
}

const depthOf = ({ path }: Source): number => path.split('/').length;

function findDuplicates(sources: Source[], { requiredExtensions }: Options): Duplicate[] {
  const originals = new Map<string, string>();
  // `report.pdf` is likelier the original than `report copy.pdf` or `old/report.pdf`.
  const likeliestFirst = sources.toSorted((a, b) => depthOf(a) - depthOf(b) || a.path.length - b.path.length);
  return likeliestFirst.flatMap(({ path, bytes, sha256 }) => {
    // An empty file means something by its name alone.
    if (bytes === 0) return [];
    // Skipping a twin must not take a required extension out of the plan.
    const key = [sha256, ...requiredExtensions.filter((extension) => hasExtension(path, extension))].join();
    const sameAs = originals.get(key);
    if (sameAs) return [{ path, sameAs }];
    originals.set(key, path);
    return [];
  });
}

function place(sources: Source[], { groupBy, prefix }: Options): Pick<Arrangement, 'files' | 'renamed'> {
  const names = new Names();
  names.claim('.', MANIFEST_NAME);
  const folders = new Map([['.', '.']]);
  const folderFor = (wish: string): string => {
    const folder = folders.get(wish) ?? names.claim(folderFor(posix.dirname(wish)), posix.basename(wish));
    folders.set(wish, folder);
    return folder;
  };
  const wishes = sources.map((source) => ({
    source,
    folder: folderFor(groupBy === 'type' ? typeOf(source.path) : posix.dirname(source.path)),
    name: prefix + posix.basename(source.path),
  }));
  // All free names go first, so that a numbered one never displaces a file that is really called so.
  const granted = wishes.map(({ folder, name }) => names.claimExactly(folder, name));
  const files = wishes.map(({ source: { path, bytes, sha256 }, folder, name }, index) => ({
    from: path,
    to: granted[index] ?? names.claim(folder, name),
    bytes,
    sha256,
  }));
  return { files, renamed: granted.filter((path) => !path).length };
}

/** What a plan delivers, and under which names. The same plan always gives the same answer. */
export function arrange({ sources, options }: Plan): Arrangement {
  const duplicates = findDuplicates(sources, options);
  const dropped = new Set(options.duplicates === 'skip' ? duplicates.map(({ path }) => path) : []);
  const kept = sources.filter(({ path }) => !dropped.has(path));
  return {
    ...place(kept, options),
    bytes: kept.reduce((sum, { bytes }) => sum + bytes, 0),
    duplicates,
    missingExtensions: options.requiredExtensions.filter(
      (extension) => !kept.some(({ path }) => hasExtension(path, extension)),
    ),
  };
}

/** Why a plan cannot be delivered, and what to do about it. */
export function obstacleTo({ files, missingExtensions }: Arrangement): string | undefined {
  if (files.length === 0)
    return 'The plan has no files. Add some to the folder or include skipped ones, then call update.';
  if (missingExtensions.length === 0) return undefined;
  return 'Delivery is blocked, as a required extension is missing. Ask the person for such a file and call update, or update requiredExtensions.';
}
