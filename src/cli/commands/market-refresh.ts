import { shortLine } from '../../bridge/index.js';
import { type OpenAccount, withGateway } from '../../gateway/index.js';
import { print, printJson, printTable } from '../../platform/index.js';
import { AppContractError } from '../../sdk/index.js';
import { renew } from '../../services/market/index.js';
import { EXIT_FAILED, type Run } from '../command.js';
import { type PlaceOptions, placeOf } from '../packages/index.js';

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
export const run: Run<PlaceOptions & { json?: boolean }> = async ({ args: [folder], options }) => {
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
