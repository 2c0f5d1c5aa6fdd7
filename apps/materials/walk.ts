import { isUtf8 } from 'node:buffer';
import type { Dirent } from 'node:fs';
import { opendir, realpath } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { AppContractError } from 'gatehouse-mcp';
import { unlessUnreadable } from './failures.js';
import type { Context } from './inputs.js';
import { holdsOurManifest, STAGING_PREFIX } from './manifest.js';
import { MANIFEST_NAME } from './names.js';
import type { Skipped } from './plan.js';
import type { Selection, Verdict } from './rules.js';

const MAX_FILES = 20_000; // the approval lists each of them, at some 200 bytes
const MAX_ENTRIES = 100_000; // folders and skipped entries take time too

const HIDDEN =
  /^(?:\.|~\$)|^(?:thumbs\.db|ehthumbs\.db|desktop\.ini|__macosx|icon\r|\$recycle\.bin|system volume information)$/i;

// Node can give names as bytes, though its types do not say so.
const RAW_NAMES = { encoding: 'buffer' as BufferEncoding, bufferSize: 512 };

export interface Listing {
  files: string[];
  skipped: Skipped[];
}

function tooMany(limit: number, what: string): AppContractError {
  const message = `A plan is limited to ${limit.toLocaleString('en')} ${what}, and this folder has more. Scan a subfolder, or pass exclude.`;
  return new AppContractError('LIMIT_EXCEEDED', message);
}

function reasonToSkip(entry: Dirent, name: string, verdict: Verdict): Skipped['reason'] | undefined {
  if (!isUtf8(Buffer.from(entry.name))) return 'name-not-utf8';
  if (HIDDEN.test(name) && !verdict.named) return 'hidden';
  if (verdict.excluded && !(entry.isDirectory() && verdict.mayHoldIncluded)) return 'excluded';
  if (entry.isSymbolicLink()) return 'link';
  if (entry.isDirectory()) return name.startsWith(`${STAGING_PREFIX}task_`) ? 'earlier-delivery' : undefined;
  return entry.isFile() ? undefined : 'special-file';
}

/** Lists a folder without following a link or reading its files, so that one too large is refused quickly. */
export async function walk(root: string, selection: Selection, { home, signal }: Context): Promise<Listing> {
  const realHome = await realpath(home);
  const files: string[] = [];
  const skipped: Skipped[] = [];
  let seen = 0;

  async function entriesOf(folder: string): Promise<Dirent[] | Skipped['reason']> {
    if (folder === realHome) return 'gateway-home';
    const directory = await opendir(folder, RAW_NAMES).catch(unlessUnreadable);
    if (!directory) return 'unreadable';
    const entries: Dirent[] = [];
    for await (const entry of directory) {
      if (++seen > MAX_ENTRIES) throw tooMany(MAX_ENTRIES, 'entries, counting folders and skipped files');
      entries.push(entry);
    }
    if (entries.length === 0) return 'empty-folder';
    const mayBeDelivery = folder !== root && entries.some(({ name }) => String(name) === MANIFEST_NAME);
    return mayBeDelivery && (await holdsOurManifest(folder)) ? 'earlier-delivery' : entries;
  }

  async function visit(folder: string, inheritedRule: number): Promise<void> {
    signal.throwIfAborted();
    const entries = await entriesOf(join(root, folder));
    if (typeof entries === 'string') {
      skipped.push({ path: folder, reason: entries });
      return;
    }
    for (const entry of entries) {
      const name = String(entry.name);
      const path = posix.join(folder, name);
      const verdict = selection.judge(path, inheritedRule);
      const reason = reasonToSkip(entry, name, verdict);
      if (reason) skipped.push({ path, reason });
      else if (entry.isDirectory()) await visit(path, verdict.rule);
      else if (files.push(path) > MAX_FILES) throw tooMany(MAX_FILES, 'files');
    }
  }

  await visit('.', -1);
  return { files: files.sort(), skipped };
}
