import { join, resolve } from 'node:path';
import { JsoncDocument } from '../../gateway/index.js';
import { print, writeAtomically } from '../../platform/index.js';
import { explainFailure, invalidPackage, visibleLine } from '../../sdk/index.js';
import {
  isInside,
  PAYLOAD,
  PROJECT_FILE,
  packProject,
  readPackage,
  readPayload,
} from '../../services/market/index.js';
import type { Run } from '../command.js';

export const run: Run<{ out?: string }> = async ({ args: [folder = ''], options }) => {
  const project = await JsoncDocument.read(join(folder, PROJECT_FILE));
  const { files, leftOut } = await readPayload(folder);
  const archive = explainFailure('INVALID_PACKAGE', project.file, () => packProject(project.value, files));
  const { declared, sha256 } = await readPackage(archive);
  const { id, version } = declared.app.manifest;
  const file = resolve(options.out ?? `${id}-${version}.spkg`);
  if (await isInside(join(folder, PAYLOAD), file))
    throw invalidPackage(`The next package would hold this one. Give --out a file outside ${PAYLOAD}/.`);
  await writeAtomically(file, archive, 0o644);
  if (leftOut.length > 0) print(visibleLine(`Left out as hidden or temporary: ${leftOut.join(', ')}`));
  print(`Packed ${id} ${version} into ${file}\nSHA-256 ${sha256}`);
  return undefined;
};
