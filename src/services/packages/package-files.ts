import { readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { writeAtomically } from '../../platform/index.js';
import { codeOf, explainFailure, invalidPackage, type JsonValue } from '../../sdk/index.js';
import {
  isInside,
  MAX_ARCHIVE_BYTES,
  PAYLOAD,
  packProject,
  readPackage,
  readPayload,
} from '../market/index.js';
import type { Candidate } from './installer.js';

export async function readArchiveFile(file: string): Promise<Buffer> {
  const stats = await stat(file).catch((error) =>
    Promise.reject(invalidPackage(`${file} cannot be read (${codeOf(error)}). Check the path.`)),
  );
  if (!stats.isFile())
    throw invalidPackage(`${file} is not a file. Make one of a project with "gatehouse app pack".`);
  if (stats.size > MAX_ARCHIVE_BYTES)
    throw invalidPackage(`${file} is over the limit of 32 MiB for a package.`);
  return readFile(file);
}

/** Reads and verifies a .spkg file. Nobody has signed it. */
export async function readPackageFile(file: string): Promise<Candidate> {
  const archive = await readArchiveFile(file);
  const { declared, sha256 } = await readPackage(archive);
  return { archive, declared, sha256, signed: false };
}

/** Packs the project in `folder`, verifies the package, and writes it to `out`. */
export async function writePackageFile(
  folder: string,
  project: { file: string; value: JsonValue },
  out?: string,
): Promise<{ id: string; version: string; file: string; sha256: string; leftOut: string[] }> {
  const { files, leftOut } = await readPayload(folder);
  const archive = explainFailure('INVALID_PACKAGE', project.file, () => packProject(project.value, files));
  const { declared, sha256 } = await readPackage(archive);
  const { id, version } = declared.app.manifest;
  const file = resolve(out ?? `${id}-${version}.spkg`);
  if (await isInside(join(folder, PAYLOAD), file))
    throw invalidPackage(`The next package would hold this one. Give --out a file outside ${PAYLOAD}/.`);
  await writeAtomically(file, archive, 0o644);
  return { id, version, file, sha256, leftOut };
}
