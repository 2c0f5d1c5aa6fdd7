import { zipSync } from 'fflate';
import * as z from 'zod';
import { sha256 } from '../../platform/index.js';
import { invalidPackage, isRecord, type JsonValue, PACKAGE_MANIFEST } from '../../sdk/index.js';
import { readDeclaration } from './declaration.js';
import type { PackageFiles } from './payload.js';

export const PROJECT_FILE = 'sitoo-app.json';

const packsShape = z.array(z.looseObject({ resources: z.array(z.looseObject({ path: z.string() })) }));

/** An author may leave a resource's hash out. One that is given must be right. */
function withHashes(resourcePacks: unknown, files: PackageFiles): unknown {
  const hashed = (path: string): string => sha256(files.get(path) ?? Buffer.alloc(0));
  const packs = packsShape.safeParse(resourcePacks).data;
  return (
    packs?.map((pack) => ({
      ...pack,
      resources: pack.resources.map((resource) => ({ sha256: hashed(resource.path), ...resource })),
    })) ?? resourcePacks
  );
}

/** Makes a `.spkg` of a project. The same project gives the same bytes, at any time and on any system. */
export function packProject(project: JsonValue, files: PackageFiles): Buffer {
  if (!isRecord(project)) throw invalidPackage(`${PROJECT_FILE} must hold an object.`);
  const { $schema: _schema, resourcePacks = [], ...rest } = project;
  const declared = readDeclaration({
    formatVersion: 1,
    execution: 'static-platform',
    ...rest,
    resourcePacks: withHashes(resourcePacks, files),
    files: Object.fromEntries(
      [...files].map(([path, content]) => [path, { bytes: content.length, sha256: sha256(content) }]),
    ),
  });
  const entries = { [PACKAGE_MANIFEST]: Buffer.from(JSON.stringify(declared)), ...Object.fromEntries(files) };
  // A ZIP's times are local ones, so a local date gives the same bytes in every zone.
  return Buffer.from(zipSync(entries, { level: 9, mtime: new Date(2000, 0, 1, 12) }));
}
