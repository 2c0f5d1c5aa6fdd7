import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { withClaudeCodeSettings } from './claude-code-settings.js';
import type { Client } from './clients.js';
import { withCodexSettings } from './codex-settings.js';
import { ConfigFile } from './config-file.js';
import { type ClientEntry, entriesIn } from './entries.js';
import { projectFoldersOf, upwardFrom } from './project-folders.js';

/** Adds to a client's entries the limits and approvals that it keeps elsewhere. */
export async function withSettings(
  client: Client,
  entries: ClientEntry[],
  folder = process.cwd(),
): Promise<ClientEntry[]> {
  const user = await ConfigFile.read(client.locate().file);
  if (client.id === 'claude-code') return withClaudeCodeSettings(entries, user, folder);
  if (client.id === 'codex') return withCodexSettings(entries, user, folder);
  return entries; // the editors keep theirs in a database of their own
}

function projectFilesOf({ id, projectFile, locate }: Client): string[] {
  if (!projectFile) return [];
  const folders = id === 'claude-code' ? upwardFrom(process.cwd()) : projectFoldersOf(process.cwd());
  return folders
    .map((folder) => join(folder, projectFile))
    .filter((file) => file !== locate().file && existsSync(file));
}

/** The servers in a client's own file, and in the files of the project in the working directory. */
export async function readClient(client: Client): Promise<ClientEntry[]> {
  const files = await Promise.all([client.locate().file, ...projectFilesOf(client)].map(ConfigFile.read));
  return withSettings(
    client,
    files.flatMap((config) => entriesIn(config, client)),
  );
}
