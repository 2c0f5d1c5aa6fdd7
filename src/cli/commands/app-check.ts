import { print, printJson } from '../../platform/index.js';
import { readPackage } from '../../services/market/index.js';
import type { Run } from '../command.js';
import { describePackage, readArchiveFile } from '../packages/index.js';

export const run: Run<{ json?: boolean }> = async ({ args: [file = ''], options }) => {
  const { declared, sha256 } = await readPackage(await readArchiveFile(file));
  if (options.json) printJson({ sha256, ...declared });
  else print(`${describePackage(declared)}\nThe package is valid. SHA-256 ${sha256}`);
  return undefined;
};
