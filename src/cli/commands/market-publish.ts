import { print } from '../../platform/index.js';
import { publish } from '../../services/market/index.js';
import type { Run } from '../command.js';
import { type PlaceOptions, placeOf, readArchiveFile } from '../packages/index.js';

export const run: Run<PlaceOptions> = async ({ args: [folder = '', file = ''], options }) => {
  const place = placeOf(folder, options);
  const { id, version } = await publish(place, await readArchiveFile(file));
  print(
    `Published ${id} ${version}. The market's signatures last ${place.days} days; "market refresh" renews them.`,
  );
  return undefined;
};
