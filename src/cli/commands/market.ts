import { shortLine } from '../../bridge/index.js';
import { type OpenAccount, withGateway } from '../../gateway/index.js';
import { AppContractError } from '../../sdk/index.js';
import { DEFAULT_DAYS, initMarket, type Place, publish, renew } from '../../services/market/index.js';
import { readArchiveFile } from '../../services/packages/index.js';
import { EXIT_FAILED, type Run } from '../command.js';
import { print, printJson, printTable } from '../stdout.js';

interface PlaceOptions {
  keys?: string;
  days?: string;
}

function placeOf(folder: string, { keys, days = String(DEFAULT_DAYS) }: PlaceOptions): Place {
  if (!keys)
    throw new AppContractError(
      'INVALID_PARAMETERS',
      'Give --keys, the folder of the private keys. It must be outside the market.',
    );
  if (!(Number(days) > 0 && Number(days) <= 3650))
    throw new AppContractError('INVALID_PARAMETERS', '--days takes a number above 0, up to 3650.');
  return { folder, keys, days: Number(days) };
}

export const init: Run<PlaceOptions> = async ({ args: [folder = ''], options }) => {
  const root = await initMarket(placeOf(folder, options));
  print(`Made an empty market. Serve ${folder} as static files, and keep ${options.keys} private.
Give your users a copy of ${root}, by a way that they trust. Their config needs:
  "market": { "url": "<where it is served>", "trustedRoot": "<their copy>" }`);
};

export const publishPackage: Run<PlaceOptions> = async ({ args: [folder = '', file = ''], options }) => {
  const place = placeOf(folder, options);
  const { id, version } = await publish(place, await readArchiveFile(file));
  print(
    `Published ${id} ${version}. The market's signatures last ${place.days} days; "market refresh" renews them.`,
  );
};

async function list(account: OpenAccount, json: boolean | undefined): Promise<number | undefined> {
  const view = await account.installer().view();
  const rows = view.apps.map(({ id, offered, installed, description }) => [
    id,
    offered?.version ?? '',
    installed?.version ?? '',
    shortLine(description, 80),
  ]);
  if (json) printJson(view);
  else if (rows.length > 0) printTable(['APP', 'IN THE MARKET', 'INSTALLED', 'DESCRIPTION'], rows);
  const problem = view.url
    ? view.problem
    : 'No market is configured. Add "market": { "url": …, "trustedRoot": … } to the config.';
  if (problem) account.log(problem);
  else if (!json && rows.length === 0) print('The market has no apps.');
  return problem ? EXIT_FAILED : undefined;
}

/** A user gets the market's metadata anew; its publisher, who names its folder, signs it anew. */
export const refresh: Run<PlaceOptions & { json?: boolean }> = async ({ args: [folder], options }) => {
  if (!folder && (options.keys || options.days))
    throw new AppContractError(
      'INVALID_PARAMETERS',
      'To renew a market, name its folder too: "gatehouse market refresh <dir> --keys <dir>".',
    );
  if (!folder) return withGateway(options, (account) => list(account, options.json));
  const place = placeOf(folder, options);
  await renew(place);
  print(`Signed the market again, for ${place.days} days.`);
  return undefined;
};
