import { join, resolve } from 'node:path';
import { JsoncDocument } from '../../config/jsonc.js';
import { writeAtomically } from '../../host/write-atomically.js';
import { isInside } from '../../market/is-inside.js';
import { PROJECT_FILE, packProject } from '../../market/pack.js';
import { PAYLOAD, readPayload } from '../../market/payload.js';
import { readPackage } from '../../market/read-package.js';
import { explainFailure } from '../../sdk/catalog.js';
import { invalidPackage } from '../../sdk/package.js';
import { visibleLine } from '../../sdk/visible.js';
import type { Run } from '../command.js';
import { print } from '../output.js';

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
