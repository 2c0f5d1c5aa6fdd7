import { isDeepStrictEqual } from 'node:util';
import type { Settings } from '../../config/load.js';
import { messageOf } from '../../sdk/errors.js';
import type { JsonObject } from '../../sdk/json.js';
import type { Client } from '../clients/clients.js';
import { ConfigFile } from '../clients/config-file.js';
import { type ClientEntry, isSwitchedOff, labelOf, textsOf } from '../clients/entries.js';
import { entryPath, existingEntry, stdioEntry } from '../clients/gateway-entry.js';
import { isServedHere } from '../clients/recognize.js';
import { type Saving, save } from '../clients/save.js';
import { howToSupply, lackedBy } from '../clients/shell-variables.js';
import { log } from '../log.js';
import { print } from '../output.js';
import type { Imported } from './bring-in.js';
import type { Offer } from './offers.js';

async function connectHub(client: Client, settings: Settings, saving: Saving): Promise<JsonObject> {
  const config = await ConfigFile.read(client.locate().file);
  const path = entryPath(client);
  const existing = existingEntry(config, path);
  const overHttp = existing?.url && !isSwitchedOff(existing);
  const addresses = textsOf([existing?.url ?? null, ...textsOf(existing?.args)]).filter((word) =>
    /^https?:/i.test(word),
  );
  if (
    existing &&
    !isSwitchedOff(existing) &&
    addresses.some((one) => !isServedHere(one, settings.config.http))
  )
    throw config.errorAt(
      path,
      'this leads to another Gatehouse, which lacks the imported servers. Rename it, then run the command again.',
    );
  const hub = overHttp ? existing : stdioEntry(client, settings, undefined, existing);
  config.set(path, hub);
  const change = await save(config, saving);
  print(`\n${client.name} is connected to the hub${change ? '' : ' already'}, in ${config.file}.`);
  if (overHttp)
    print(
      `It connects over HTTP, so restart "gatehouse serve" for the imported servers. It must use ${settings.document.file}.`,
    );
  return hub;
}

function reasonToStay(client: Client, hub: JsonObject, { state, variables }: Imported): string | undefined {
  if (state === 'off') return 'it is switched off in the Gatehouse config.';
  if (state === 'silent') return 'it has not answered through Gatehouse.';
  const lacked = lackedBy(client, hub, variables);
  return lacked.length > 0
    ? `the hub would lack ${lacked.join(', ')} there. ${howToSupply(client)}`
    : undefined;
}

async function takeOut(client: Client, entries: ClientEntry[], saving: Saving): Promise<void> {
  // Read again: the client may have written to its file while the person thought.
  const config = await ConfigFile.read(client.locate().file);
  for (const { name, path, written } of entries) {
    if (isDeepStrictEqual(config.get(path), written)) config.set(path, undefined);
    else print(`"${name}" was changed meanwhile, and is left as it is.`);
  }
  await save(config, saving);
}

/** Connects the hub, then offers to take out the direct entries that it can stand in for. False if that failed. */
export async function switchOver(
  client: Client,
  imported: Imported[],
  settings: Settings,
  offer: Offer,
  record: Saving['record'],
): Promise<boolean> {
  const saving = { home: settings.home, record };
  try {
    const hub = await connectHub(client, settings, saving);
    const leaving: ClientEntry[] = [];
    for (const one of imported.filter(({ entry }) => entry.client === client && !entry.off)) {
      const { entry } = one;
      const reason = reasonToStay(client, hub, one);
      if (reason) print(`"${entry.name}" stays in ${labelOf(entry)}, ungated: ${reason}`);
      else if (await offer(`"${entry.name}" in ${labelOf(entry)} goes around the gate. Take it out?`))
        leaving.push(entry);
    }
    await takeOut(client, leaving, saving);
    if (client.passes === 'all' && leaving.some(({ written }) => written.command))
      print(
        `A server no longer inherits your shell's variables. If one needs NAME, add "NAME": "\${NAME}" to its "env" in ${settings.document.file}.`,
      );
    return true;
  } catch (error) {
    log(`${client.name}: ${messageOf(error)}`);
    return false;
  }
}
