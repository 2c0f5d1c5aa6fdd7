import { shortLine } from '../../bridge/discovery.js';
import { renew } from '../../market/publisher.js';
import { AppContractError } from '../../sdk/errors.js';
import { EXIT_FAILED, type Run } from '../command.js';
import { type Gateway, withGateway } from '../gateway.js';
import { print, printJson, printTable } from '../output.js';
import { type PlaceOptions, placeOf } from '../packages/place.js';
import { LocalShop } from '../packages/shop.js';

async function list(gateway: Gateway, json: boolean | undefined): Promise<number | undefined> {
  const view = await new LocalShop(gateway).view();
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
  if (problem) gateway.log(problem);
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
  if (!folder) return withGateway(options, (gateway) => list(gateway, options.json));
  const place = placeOf(folder, options);
  await renew(place);
  print(`Signed the market again, for ${place.days} days.`);
  return undefined;
};
