import {
  type GatewayOptions,
  type OpenAccount,
  resolveServer,
  serverNames,
  tokensFromEnvironment,
  withGateway,
} from '../../gateway/index.js';
import { print } from '../../platform/index.js';
import { readLogin } from '../../runtimes/mcp/index.js';
import { toAppId } from '../../sdk/index.js';
import { ConfigFile } from '../config-file.js';
import { type Saving, save } from '../save.js';
import { variablesIn } from '../shell-variables.js';
import { addServers } from './add-servers.js';
import { addRules, type Placed, rulesForTools } from './limits.js';
import type { Offer } from './offers.js';
import { offerReadOnlyRules } from './read-only-rules.js';
import type { Found } from './sources.js';
import { type Failure, remedyFor, type Trial, tryApps } from './trial.js';

export interface Imported extends Placed {
  /** `answered` if it has listed its tools through us, `off` if our config kept it from being tried. */
  state: 'answered' | 'silent' | 'off';
  /** What it takes from this shell. */
  variables: string[];
}

export interface Outcome {
  imported: Imported[];
  /** Every server that is switched on has answered. */
  complete: boolean;
}

async function variablesOf({ host, settings }: OpenAccount, name: string, trial: Trial): Promise<string[]> {
  const variables = variablesIn([settings.config.mcpServers[name], settings.config.store]);
  if (!trial.answered || !tokensFromEnvironment.secretKey) return variables;
  const { id, serverFor } = resolveServer(settings, name);
  const server = serverFor(process.cwd());
  const login = 'url' in server && (await readLogin(host.runtime.storage(id), server.url, settings.secrets));
  return login ? [...variables, 'GATEHOUSE_SECRET_KEY'] : variables;
}

const problemOf = ({ appId, problem }: Failure): string =>
  problem.startsWith(`${appId} `) ? problem : `${appId} does not answer. ${problem}`;

function printTrial({ settings }: OpenAccount, trial: Trial, variables: string[]): void {
  print(
    trial.answered
      ? `${trial.appId} answers (tools: ${trial.capabilities.length}).`
      : `${problemOf(trial)}\n${remedyFor(settings, trial)}`.replaceAll('\n', '\n  '),
  );
  if (variables.length > 0)
    print(
      `  It takes ${variables.join(', ')} from your shell, which a client started from the desktop will lack.`,
    );
}

async function limitTools(
  { settings }: OpenAccount,
  placed: Placed[],
  trials: Trial[],
  record: Saving['record'],
): Promise<void> {
  const config = await ConfigFile.read(settings.document.file);
  for (const one of placed) {
    const trial = trials.find(({ appId }) => appId === toAppId(one.name));
    if (trial?.answered)
      for (const line of addRules(config, rulesForTools(one, trial.capabilities))) print(line);
  }
  await save(config, { home: settings.home, record });
}

async function tryPlaced(
  account: OpenAccount,
  placed: Placed[],
  offer: Offer,
  record: Saving['record'],
): Promise<Outcome> {
  const names = serverNames(account.settings).filter((name) => placed.some((one) => one.name === name));
  const appIds = names.map(toAppId);
  for (const appId of appIds) await account.load(appId);
  if (names.length > 0) print(`\nStarting ${appIds.join(', ')}…`);
  const trials = await tryApps(account, appIds);
  const tried = new Map<string, Omit<Imported, keyof Placed>>();
  for (const [index, trial] of trials.entries()) {
    const name = String(names[index]);
    const variables = await variablesOf(account, name, trial);
    printTrial(account, trial, variables);
    tried.set(name, { state: trial.answered ? 'answered' : 'silent', variables });
  }
  await limitTools(account, placed, trials, record);
  await offerReadOnlyRules(trials, account.settings, offer, record);
  return {
    imported: placed.map(({ entry, name }) => ({
      entry,
      name,
      state: 'off',
      variables: [],
      ...tried.get(name),
    })),
    complete: trials.every(({ answered }) => answered),
  };
}

/** Imports the entries, starts each server once, and offers rules for its tools. */
export async function bringIn(
  found: Found,
  options: GatewayOptions,
  offer: Offer,
  record?: Saving['record'],
): Promise<Outcome> {
  const placed = await withGateway(options, (account) => addServers(account, found, offer, record));
  // A second gateway, so that the servers are tried from the file exactly as a client's gateway will read it.
  return withGateway(options, (account) => tryPlaced(account, placed, offer, record));
}
