import { print } from '../../platform/index.js';
import { initMarket } from '../../services/market/index.js';
import type { Run } from '../command.js';
import { type PlaceOptions, placeOf } from '../packages/index.js';

export const run: Run<PlaceOptions> = async ({ args: [folder = ''], options }) => {
  const root = await initMarket(placeOf(folder, options));
  print(`Made an empty market. Serve ${folder} as static files, and keep ${options.keys} private.
Give your users a copy of ${root}, by a way that they trust. Their config needs:
  "market": { "url": "<where it is served>", "trustedRoot": "<their copy>" }`);
  return undefined;
};
