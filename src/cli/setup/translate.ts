import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { serverSchema } from '../../config/entry-schemas.js';
import { digestOf } from '../../host/digest.js';
import { resolvePath } from '../../host/paths.js';
import type { JsonObject } from '../../sdk/json.js';
import { type ClientEntry, objectOf } from '../clients/entries.js';
import { fromCodexKeys } from './codex-keys.js';
import { rewritePlaceholders } from './placeholders.js';

type Translation = { server: JsonObject; notes: string[] } | { refusal: string };

const OUR_KEYS = Object.keys(serverSchema.shape);

/** A client's entry as our config would say it, before anything of this shell is recorded in it. */
export function translate(entry: ClientEntry): Translation {
  const { project } = entry;
  if (project && !existsSync(project)) return { refusal: 'Its project folder is gone.' };
  const given = Object.entries(fromCodexKeys(entry.written)).filter(([, value]) => value != null);
  const kept = Object.fromEntries(given.filter(([key]) => OUR_KEYS.includes(key))) as JsonObject;
  const { value, notes, unfilled } = rewritePlaceholders(kept, entry);
  if (unfilled.size > 0)
    return {
      refusal: `Only the editor can fill in ${[...unfilled].join(', ')}. Write the value in its place.`,
    };

  const server = objectOf(value);
  const [issue] = serverSchema.safeParse(server).error?.issues ?? [];
  if (issue) return { refusal: `Correct its "${issue.path.join('.')}": ${issue.message}.` };
  if (!server.command === !(server.url ?? server.serverUrl ?? server.httpUrl))
    return { refusal: 'It needs either a "command" or a "url".' };

  if (server.command && project) server.cwd ||= project;
  // In our config they would start from its own folder.
  for (const key of ['cwd', 'envFile']) {
    const path = server[key];
    if (typeof path === 'string' && !path.startsWith('$'))
      server[key] = resolvePath(project ?? homedir(), path);
  }
  if (entry.off) server.disabled = true;
  const dropped = given.map(([key]) => key).filter((key) => key !== 'enabled' && !OUR_KEYS.includes(key));
  if (dropped.length > 0) notes.add(`Not carried over: ${dropped.join(', ')}.`);
  if (project) notes.add(`It was for ${project} alone. The hub offers it in every project.`);
  return { server, notes: [...notes] };
}

/** Equal for entries that reach the same server in the same way, however a client spells them. */
export function identityOf(server: JsonObject): string {
  const { command, args, env, envFile, cwd, headers, oauth, enabledTools, disabledTools } = server;
  const url = server.url ?? server.serverUrl ?? server.httpUrl;
  const parts = [
    command,
    args ?? [],
    env ?? {},
    envFile,
    cwd,
    url,
    headers ?? {},
    oauth,
    enabledTools,
    disabledTools ?? [],
  ];
  return digestOf(JSON.parse(JSON.stringify(parts).replaceAll('${env:', '${'))).slice(0, 16);
}

/** The name under which our config has this server. `importId` finds it even after it was edited there. */
export function nameAmong(servers: Record<string, unknown>, server: JsonObject): string | undefined {
  const identity = identityOf(server);
  return Object.keys(servers).find((name) => {
    const ours = objectOf(servers[name] as JsonObject);
    return ours.importId === identity || identityOf(ours) === identity;
  });
}
