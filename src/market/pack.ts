import { lstat, opendir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import * as z from 'zod';
import { codeOf } from '../sdk/errors.js';
import { isRecord, type JsonValue } from '../sdk/json.js';
import {
  invalidPackage,
  MAX_PACKAGE_BYTES,
  MAX_PACKAGE_FILE_BYTES,
  MAX_PACKAGE_FILES,
  PACKAGE_MANIFEST,
  validateAppPackage,
} from '../sdk/package.js';
import { type Files, hashOf } from './files.js';

export const PROJECT_FILE = 'sitoo-app.json';
const LITTER = ['.DS_Store', 'Thumbs.db', 'desktop.ini'];

const packsShape = z.array(z.looseObject({ resources: z.array(z.looseObject({ path: z.string() })) }));

async function readPayload(root: string): Promise<Files> {
  const files = new Map<string, Buffer>();
  let total = 0;
  async function walk(folder: string): Promise<void> {
    for await (const { name } of await opendir(join(root, folder))) {
      const path = folder + name;
      const stats = await lstat(join(root, path));
      if (stats.isDirectory()) await walk(`${path}/`);
      if (stats.isDirectory() || LITTER.includes(name)) continue;
      if (!stats.isFile())
        throw invalidPackage(`payload/${path} is a link or a device. Put the file itself there.`);
      if (stats.size > MAX_PACKAGE_FILE_BYTES)
        throw invalidPackage(`payload/${path} is over the limit of 16 MiB for a file.`);
      total += stats.size;
      if (total > MAX_PACKAGE_BYTES || files.size === MAX_PACKAGE_FILES)
        throw invalidPackage(
          `A package is limited to ${MAX_PACKAGE_FILES} files and 32 MiB. Take out what the app does not need.`,
        );
      files.set(path.normalize('NFC'), await readFile(join(root, path)));
    }
  }
  const stats = await lstat(root).catch((error) =>
    codeOf(error) === 'ENOENT' ? undefined : Promise.reject(error),
  );
  if (stats && !stats.isDirectory()) throw invalidPackage(`${root} must be a folder, and not a link to one.`);
  if (stats) await walk('');
  return new Map([...files].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** An author may leave a resource's hash out. One that is given must be right. */
function withHashes(resourcePacks: unknown, files: Files): unknown {
  const hashed = (path: string): string => hashOf(files.get(path) ?? Buffer.alloc(0));
  const packs = packsShape.safeParse(resourcePacks).data;
  return (
    packs?.map((pack) => ({
      ...pack,
      resources: pack.resources.map((resource) => ({ sha256: hashed(resource.path), ...resource })),
    })) ?? resourcePacks
  );
}

/** Makes a `.spkg` of a project. The same project gives the same bytes, at any time and on any system. */
export async function packProject(folder: string, project: JsonValue): Promise<Buffer> {
  if (!isRecord(project)) throw invalidPackage(`${PROJECT_FILE} must hold an object.`);
  const files = await readPayload(join(folder, 'payload'));
  const { $schema: _schema, resourcePacks = [], ...rest } = project;
  const declared = validateAppPackage({
    formatVersion: 1,
    execution: 'static-platform',
    ...rest,
    resourcePacks: withHashes(resourcePacks, files),
    files: Object.fromEntries(
      [...files].map(([path, content]) => [path, { bytes: content.length, sha256: hashOf(content) }]),
    ),
  });
  const entries = { [PACKAGE_MANIFEST]: Buffer.from(JSON.stringify(declared)), ...Object.fromEntries(files) };
  // A ZIP's times are local ones, so a local date gives the same bytes in every zone.
  return Buffer.from(zipSync(entries, { level: 9, mtime: new Date(2000, 0, 1, 12) }));
}
