import { constants, existsSync } from 'node:fs';
import { access, chmod, lstat, readlink, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { sha256, writeAtomically } from '../platform/index.js';
import { AppContractError, messageOf } from '../sdk/index.js';
import { bytesOf, type ConfigFile, type KeyEdit } from './config-file.js';

const PRIVATE = 0o600;
const OWNER = 0o700;

/** All that is needed to take back one write. */
export interface Change {
  file: string;
  /** Absent if there was no file. */
  previous?: { backup: string; mode: number };
  /** The digest of the text that was written. */
  digest: string;
  /** The mode that the file was written with. */
  mode: number;
  edits: KeyEdit[];
}

export interface Saving {
  home: string;
  /** Is told of a change before it is made, so that a crash cannot leave one unrecorded. */
  record?(change: Change): Promise<void>;
}

/** Where a chain of symbolic links ends, also if nothing is there yet. */
export async function targetOf(file: string): Promise<string> {
  const isLink = (await lstat(file).catch(() => undefined))?.isSymbolicLink();
  return isLink ? targetOf(resolve(await realpath(dirname(file)), await readlink(file))) : file;
}

export async function replaceFile(file: string, content: string | Buffer, mode: number): Promise<void> {
  const target = await targetOf(file);
  await writeAtomically(target, content, mode);
  await chmod(target, mode); // the umask may have taken bits away
}

export const modeOf = async (file: string): Promise<number> => (await stat(file)).mode & 0o777;

/** A rename would replace even a file that its owner made read-only. */
async function writableMode(file: string): Promise<number> {
  const mode = await modeOf(file);
  const refusal = await access(file, constants.W_OK).then(
    () => (mode & 0o200 ? '' : 'it is read-only'),
    messageOf,
  );
  if (!refusal) return mode;
  const message = `${file} cannot be changed (${refusal}). Make it writable, or edit it by hand.`;
  throw new AppContractError('INVALID_CONFIGURATION', message);
}

async function backUp(file: string, bytes: Buffer, home: string): Promise<string> {
  const stamp = new Date().toISOString().replace(/[:.]/g, '-');
  const backup = join(home, 'backups', `${stamp}-${sha256(file).slice(0, 6)}-${basename(file)}`);
  if (existsSync(backup)) return backUp(file, bytes, home);
  await writeAtomically(backup, bytes, PRIVATE);
  return backup;
}

/** Writes the file's edits, if it has any, after a backup. One that `holdsSecrets` is closed to other users. */
export async function save(
  { file, original, text, edits }: ConfigFile,
  { home, record }: Saving,
  { holdsSecrets = false } = {},
): Promise<Change | undefined> {
  if (edits.length === 0) {
    if (holdsSecrets) await chmod(file, (await modeOf(file)) & OWNER);
    return undefined;
  }
  const oldMode = original ? await writableMode(file) : PRIVATE;
  const previous = original && { backup: await backUp(file, original, home), mode: oldMode };
  const mode = holdsSecrets ? oldMode & OWNER : oldMode;
  const change = { file, previous, digest: sha256(text), mode, edits };
  await record?.(change);
  if (!isDeepStrictEqual(await bytesOf(file), original)) {
    const message = `Another program wrote to ${file} just now, so it was left alone. Run the command again.`;
    throw new AppContractError('INVALID_CONFIGURATION', message);
  }
  await replaceFile(file, text, mode);
  return change;
}
