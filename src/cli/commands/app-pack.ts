import { join, resolve } from 'node:path';
import { JsoncDocument } from '../../config/jsonc.js';
import { writeAtomically } from '../../host/write-atomically.js';
import { PROJECT_FILE, packProject } from '../../market/pack.js';
import { readPackage } from '../../market/read-package.js';
import type { Run } from '../command.js';
import { print } from '../output.js';

export const run: Run<{ out?: string }> = async ({ args: [folder = ''], options }) => {
  const archive = await packProject(folder, (await JsoncDocument.read(join(folder, PROJECT_FILE))).value);
  const { declared, sha256 } = await readPackage(archive);
  const { id, version } = declared.app.manifest;
  const file = resolve(options.out ?? `${id}-${version}.spkg`);
  await writeAtomically(file, archive, 0o644);
  print(`Packed ${id} ${version} into ${file}\nSHA-256 ${sha256}`);
  return undefined;
};
