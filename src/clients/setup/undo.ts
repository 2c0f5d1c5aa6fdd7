import { rm } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../../platform/index.js';
import { AppContractError, messageOf } from '../../sdk/index.js';
import { bytesOf, ConfigFile } from '../config-file.js';
import { type Change, modeOf, replaceFile, save, targetOf } from '../save.js';
import type { Journal } from './journal.js';

type Print = (text: string) => void;
type Ending = 'restored' | 'removed' | 'reversed' | 'gone';

const REPORTS: Record<Ending, (change: Change) => string> = {
  restored: ({ file }) => `Restored ${file}`,
  removed: ({ file }) => `Removed ${file}, which setup had made.`,
  reversed: ({ file, previous }) =>
    `${file} was changed after setup. Those changes are kept, and only setup's own edits are reversed.` +
    (previous ? `\n  As it was before setup, with any comments inside an entry: ${previous.backup}` : ''),
  gone: ({ file }) => `${file} was deleted after setup, and stays so.`,
};

async function reverseEdits({ file, edits, previous }: Change, home: string, print: Print): Promise<void> {
  const config = await ConfigFile.read(file);
  for (const { path, before, after, madeParent } of edits.toReversed()) {
    const now = config.get(path);
    const parent = path.slice(0, -1);
    if (isDeepStrictEqual(now, after)) config.set(path, before);
    else if (!isDeepStrictEqual(now, before)) {
      const older = previous && before !== undefined ? ` Its older form is in ${previous.backup}` : '';
      print(`"${path.join('.')}" in ${file} was changed after setup, and is left as it is.${older}`);
    }
    if (madeParent && isDeepStrictEqual(config.get(parent), {})) config.set(parent, undefined);
  }
  await save(config, { home });
}

async function takeBack(change: Change, home: string, print: Print): Promise<Ending> {
  const { file, previous, digest } = change;
  const current = await bytesOf(file);
  if (!current) return 'gone';
  if (sha256(current) === digest) {
    if (!previous) return rm(await targetOf(file)).then(() => 'removed');
    const backup = await bytesOf(previous.backup);
    if (backup) {
      const mode = await modeOf(file);
      // A mode that the person has set since is theirs to keep.
      await replaceFile(file, backup, mode === change.mode ? previous.mode : mode);
      return 'restored';
    }
  }
  await reverseEdits(change, home, print);
  return 'reversed';
}

/** Newest first, and no further than the first failure: a client must have its servers back before our config loses them. */
export async function undo(journal: Journal, print: Print): Promise<void> {
  if (journal.changes.length === 0) return print('Setup has changed nothing, so there is nothing to undo.');
  const reports = new Map<string, string>();
  try {
    for (const change of journal.changes.toReversed()) {
      reports.set(change.file, REPORTS[await takeBack(change, journal.home, print)](change));
      await journal.dropLast();
    }
  } catch (cause) {
    const message = `${messageOf(cause)} Mend that, then run "gatehouse setup --undo" again for the rest.`;
    throw new AppContractError('INVALID_CONFIGURATION', message, { cause });
  } finally {
    for (const report of reports.values()) print(report);
  }
}
