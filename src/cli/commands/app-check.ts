import { readPackage } from '../../market/read-package.js';
import type { Run } from '../command.js';
import { print, printJson } from '../output.js';
import { describePackage, readArchiveFile } from '../packages/archive-file.js';

export const run: Run<{ json?: boolean }> = async ({ args: [file = ''], options }) => {
  const { declared, sha256 } = await readPackage(await readArchiveFile(file));
  if (options.json) printJson({ sha256, ...declared });
  else print(`${describePackage(declared)}\nThe package is valid. SHA-256 ${sha256}`);
  return undefined;
};
