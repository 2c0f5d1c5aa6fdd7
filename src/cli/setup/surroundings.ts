import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute } from 'node:path';
import type { JsonObject } from '../../sdk/json.js';
import { objectOf, textsOf } from '../clients/entries.js';

/** Without what `npm run` and `npx` put there for the moment, and without folders that depend on where one stands. */
function lastingPath(): string {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const lasting = folders.filter((folder) => isAbsolute(folder) && !folder.includes('node_modules'));
  return [...new Set(lasting)].join(delimiter);
}

const isPathFromHere = (word: string): boolean =>
  !isAbsolute(word) && /[./\\]/.test(word) && existsSync(word);

/**
 * Records where a local server runs and finds its programs, so that it starts the same under every client.
 * The current folder may be someone else's repository, so it is taken only if the entry names something in it.
 */
export function withSurroundings(server: JsonObject): JsonObject {
  if (typeof server.command !== 'string') return server;
  const env = objectOf(server.env);
  const hasPath = Object.keys(env).some((name) => name.toUpperCase() === 'PATH');
  const words = [...server.command.split(' '), ...textsOf(server.args)];
  return {
    ...server,
    env: hasPath ? env : { PATH: lastingPath(), ...env },
    cwd: server.cwd || (words.some(isPathFromHere) ? process.cwd() : homedir()),
  };
}
