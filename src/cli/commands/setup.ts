import {
  bringIn,
  CLIENT_IDS,
  installedClients,
  Journal,
  type Offer,
  offerMends,
  readClients,
  switchOver,
  undo,
  withOffers,
} from '../../clients/index.js';
import { commandLine, findHome, type GatewayOptions, loadSettings } from '../../gateway/index.js';
import { print } from '../../platform/index.js';
import { AppContractError } from '../../sdk/index.js';
import { EXIT_FAILED, type Run } from '../command.js';

async function setUp(options: GatewayOptions, journal: Journal, offer: Offer): Promise<number | undefined> {
  const installed = installedClients();
  if (installed.length === 0) {
    const message = `None of these clients was found: ${CLIENT_IDS}. Start yours once, or run "gatehouse connect <client>".`;
    throw new AppContractError('INVALID_CONFIGURATION', message);
  }
  print(`Found ${installed.map(({ name }) => name).join(', ')}.`);
  const found = await readClients(installed);
  await offerMends(await loadSettings(options.config), found.entries, journal, offer);
  const { imported, complete } = await bringIn(found, options, offer, journal.record);
  const settings = await loadSettings(options.config);
  const results = [found.complete, complete];
  for (const client of found.clients)
    results.push(await switchOver(client, imported, settings, offer, journal.record));
  print(
    `\nRestart your clients. Review gated calls in the console, or at a terminal:\n  ${commandLine(settings, 'console')}\n  ${commandLine(settings, 'approve')}`,
  );
  print(`To put everything back:\n  ${commandLine(settings, 'setup', '--undo')}`);
  return results.every(Boolean) ? undefined : EXIT_FAILED;
}

export const run: Run<{ undo?: boolean; yes?: boolean }> = async ({ options }) => {
  const journal = await Journal.open(findHome());
  if (!options.undo) return withOffers(options, (offer) => setUp(options, journal, offer));
  await undo(journal);
  return undefined;
};
