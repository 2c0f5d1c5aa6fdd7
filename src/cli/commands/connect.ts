import {
  type Change,
  type Client,
  ConfigFile,
  clientNamed,
  entryPath,
  existingEntry,
  howToSupply,
  httpEntry,
  lackedBy,
  save,
  stdioEntry,
  variablesIn,
} from '../../clients/index.js';
import { agentToken, commandLine, findHome, type OpenAccount, withGateway } from '../../gateway/index.js';
import { log, print } from '../../platform/index.js';
import { AppContractError } from '../../sdk/index.js';
import type { Run } from '../command.js';

interface Options {
  http?: boolean;
  print?: boolean;
  remove?: boolean;
}

function printChange(client: Client, what: string, { file, previous }: Change): void {
  print(`${what} ${file}. Restart ${client.name}.`);
  if (previous) print(`The file as it was: ${previous.backup}`);
}

async function disconnect(client: Client, appId?: string): Promise<void> {
  const config = await ConfigFile.read(client.locate().file);
  const path = entryPath(client, appId);
  if (existingEntry(config, path)) config.set(path, undefined);
  const change = await save(config, { home: findHome() });
  if (change) printChange(client, `Took "${path.at(-1)}" out of`, change);
  else print(`${config.file} has no entry "${path.at(-1)}".`);
}

/** The token is left out, since this output often ends up in a log. */
function printEntry(
  { settings }: OpenAccount,
  client: Client,
  appId: string | undefined,
  { http }: Options,
): void {
  const { file } = client.locate();
  const entry = http ? httpEntry(client, settings, '<token>', appId) : stdioEntry(client, settings, appId);
  print(ConfigFile.snippet(file, entryPath(client, appId), entry).trimEnd());
  log(`This goes into ${file}.${http ? ` For <token>, run: ${commandLine(settings, 'token')}` : ''}`);
}

async function connect(
  { settings }: OpenAccount,
  client: Client,
  appId: string | undefined,
  { http }: Options,
): Promise<void> {
  const config = await ConfigFile.read(client.locate().file);
  const path = entryPath(client, appId);
  const existing = existingEntry(config, path);
  const entry = http
    ? httpEntry(client, settings, await agentToken(settings.home), appId, existing)
    : stdioEntry(client, settings, appId, existing);
  config.set(path, entry);
  const change = await save(config, settings, { holdsSecrets: http });
  if (change) printChange(client, `Wrote "${path.at(-1)}" to`, change);
  else print(`${client.name} is connected already, in ${config.file}.`);
  if (http)
    print(
      `The file holds the token, so only you may read it. Keep this running: ${commandLine(settings, 'serve')}`,
    );
  const lacked = lackedBy(client, entry, variablesIn(settings.config));
  if (lacked.length > 0)
    print(`${client.name} will lack ${lacked.join(', ')}, which the config uses. ${howToSupply(client)}`);
}

export const run: Run<Options> = async ({ args: [clientId = '', appId], options }) => {
  const client = clientNamed(clientId);
  if (options.remove && options.print)
    throw new AppContractError('INVALID_PARAMETERS', 'Give either --print or --remove.');
  if (options.remove) await disconnect(client, appId);
  else
    await withGateway(options, async (account) => {
      if (appId) {
        await account.load(appId);
        account.host.agent().apps.get(appId); // throws, with the nearest names, if there is none
      }
      await (options.print ? printEntry : connect)(account, client, appId, options);
    });
  return undefined;
};
