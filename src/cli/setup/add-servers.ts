import { basename } from 'node:path';
import { configSchema } from '../../config/schema.js';
import { toAppId } from '../../sdk/catalog.js';
import { ConfigFile } from '../clients/config-file.js';
import { type ClientEntry, labelOf } from '../clients/entries.js';
import { isGatehouseEntry } from '../clients/recognize.js';
import { type Saving, save } from '../clients/save.js';
import type { Gateway } from '../gateway.js';
import { print } from '../output.js';
import { withSurroundings } from './surroundings.js';
import { identityOf, nameAmong, translate } from './translate.js';

const STEM_LENGTH = 56; // leaves room for a number within the 64 characters of an id

/** A client's entry, and its name in our config. */
export interface Placed {
  entry: ClientEntry;
  name: string;
}

function freeName({ name, project, client }: ClientEntry, takenIds: Set<string>): string {
  if (!takenIds.has(toAppId(name))) return name;
  const stem = toAppId(`${name}-${project ? basename(project) : client?.id}`).slice(0, STEM_LENGTH);
  let candidate = stem;
  for (let number = 2; takenIds.has(toAppId(candidate)); number++) candidate = `${stem}-${number}`;
  return candidate;
}

const indented = (notes: string[]): string[] => notes.map((note) => `  ${note}`);

/** Writes to our config each of the entries that it does not have yet. */
export async function addServers(
  { host, settings, load }: Gateway,
  entries: ClientEntry[],
  record: Saving['record'],
): Promise<Placed[]> {
  await load(); // a module's id is known only after its import
  const config = await ConfigFile.read(settings.document.file);
  const takenIds = new Set([
    ...host.apps().map(({ id }) => id),
    ...configSchema.parse({}).apps.map(String),
    ...Object.keys(config.objectAt(['mcpServers'])).map(toAppId),
  ]);
  const foreign = entries.filter((entry) => !isGatehouseEntry(entry, settings.config.http.port));
  const placed: Placed[] = [];
  const lines: string[] = [];
  // A server that is on in one client and off in another is to be on.
  for (const entry of foreign.toSorted((a, b) => Number(a.off) - Number(b.off))) {
    const source = `"${entry.name}" of ${labelOf(entry)}`;
    const translation = translate(entry);
    if ('refusal' in translation) {
      lines.push(`Skipped ${source}. ${translation.refusal}`);
      continue;
    }
    const { server, notes } = translation;
    const known = nameAmong(config.objectAt(['mcpServers']), server);
    const name = known ?? freeName(entry, takenIds);
    placed.push({ entry, name });
    if (known !== undefined) {
      lines.push(`${source} is in the config already, as ${toAppId(name)}.`, ...indented(notes));
      continue;
    }
    takenIds.add(toAppId(name));
    const recorded = withSurroundings(server);
    config.set(['mcpServers', name], { ...recorded, importId: identityOf(server) });
    if (name !== entry.name)
      notes.push(`Another app is named ${toAppId(entry.name)}, and its rules do not cover this one.`);
    if (recorded.cwd !== server.cwd) notes.push(`It runs in ${recorded.cwd}.`);
    lines.push(
      `Imported ${source} as ${toAppId(name)}${entry.off ? ', switched off' : ''}.`,
      ...indented(notes),
    );
  }
  // A key may stand anywhere in an entry: in `env`, a header, an argument or the URL.
  const change = await save(
    config,
    { home: settings.home, record },
    { holdsSecrets: config.edits.length > 0 },
  );
  for (const line of lines) print(line);
  if (change) print(`Wrote ${config.file}`);
  else if (foreign.length === 0) print('There is no server to import.');
  return placed;
}
