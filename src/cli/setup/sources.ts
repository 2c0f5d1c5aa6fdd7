import { existsSync } from 'node:fs';
import { resolvePath } from '../../host/paths.js';
import { AppContractError, messageOf } from '../../sdk/errors.js';
import { CLIENT_IDS, CLIENTS, type Client } from '../clients/clients.js';
import { ConfigFile } from '../clients/config-file.js';
import { type ClientEntry, entriesIn } from '../clients/entries.js';
import { log } from '../log.js';

export interface Found {
  entries: ClientEntry[];
  /** Those whose files could be read. */
  clients: Client[];
  complete: boolean;
}

/** One broken file does not hold up the other clients. */
export async function readClients(wanted: Client[]): Promise<Found> {
  const found: Found = { entries: [], clients: [], complete: true };
  for (const client of wanted) {
    try {
      found.entries.push(...entriesIn(await ConfigFile.read(client.locate().file), client));
      found.clients.push(client);
    } catch (error) {
      log(`${messageOf(error)} ${client.name} is left as it is.`);
      found.complete = false;
    }
  }
  return found;
}

/** Reads a client by its id, or any file by its path. */
export async function readSource(source: string): Promise<Found> {
  const given = resolvePath('.', source);
  const client = CLIENTS.find(({ id, locate }) => id === source || locate().file === given);
  const file = client?.locate().file ?? given;
  if (!existsSync(file)) {
    const message = `There is no file ${file}. Name a file that lists MCP servers, or an installed one of ${CLIENT_IDS}.`;
    throw new AppContractError('INVALID_PARAMETERS', message);
  }
  return {
    entries: entriesIn(await ConfigFile.read(file), client),
    clients: client ? [client] : [],
    complete: true,
  };
}
