import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { readOrCreate } from '../platform/index.js';

export const homeIdFile = (home: string): string => join(home, 'home-id');

/** Names a home wherever it is mounted or moved. */
export async function homeId(home: string): Promise<string> {
  return (await readOrCreate(homeIdFile(home), `${randomUUID()}\n`)).trim();
}
