import { lstat, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  codeOf,
  invalidPackage,
  MAX_PACKAGE_BYTES,
  MAX_PACKAGE_FILE_BYTES,
  MAX_PACKAGE_FILES,
} from '../../sdk/index.js';

export const PAYLOAD = 'payload';

/** What systems and editors leave about. Hidden files count too, since `.env` and `.git` must not be published. */
const IGNORED = /^\.|~$|^(?:Thumbs\.db|desktop\.ini|__MACOSX|Icon\r)$|:Zone\.Identifier$/i;

export type PackageFiles = ReadonlyMap<string, Buffer>;

export interface Payload {
  files: PackageFiles;
  leftOut: string[];
}

/** The files of a project's payload, in an order that is the same on every system. */
export async function readPayload(project: string): Promise<Payload> {
  const root = join(project, PAYLOAD);
  const files = new Map<string, Buffer>();
  const leftOut: string[] = [];
  let total = 0;

  async function add(path: string): Promise<void> {
    const stats = await lstat(join(root, path));
    if (stats.isDirectory()) return walk(`${path}/`);
    if (!stats.isFile())
      throw invalidPackage(`${PAYLOAD}/${path} is a link or a device. Put the file itself there.`);
    if (stats.size > MAX_PACKAGE_FILE_BYTES)
      throw invalidPackage(`${PAYLOAD}/${path} is over the limit of 16 MiB for a file. Shrink or split it.`);
    total += stats.size;
    if (total > MAX_PACKAGE_BYTES || files.size === MAX_PACKAGE_FILES)
      throw invalidPackage(
        `A package is limited to ${MAX_PACKAGE_FILES} files and 32 MiB. Take out what the app does not need.`,
      );
    const name = path.normalize('NFC'); // macOS may spell an accent as a character of its own
    if (files.has(name))
      throw invalidPackage(`Two files are named ${PAYLOAD}/${name}, in different Unicode forms. Rename one.`);
    files.set(name, await readFile(join(root, path)));
  }

  async function walk(folder: string): Promise<void> {
    for (const name of (await readdir(join(root, folder))).sort()) {
      if (IGNORED.test(name)) leftOut.push(folder + name);
      else await add(folder + name);
    }
  }

  const stats = await lstat(root).catch((error) =>
    codeOf(error) === 'ENOENT' ? undefined : Promise.reject(error),
  );
  if (stats && !stats.isDirectory()) throw invalidPackage(`${root} must be a folder, and not a link to one.`);
  if (stats) await walk('');
  return { files: new Map([...files].sort(([a], [b]) => (a < b ? -1 : 1))), leftOut };
}
