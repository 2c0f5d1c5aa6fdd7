import { publish } from '../../market/publisher.js';
import type { Run } from '../command.js';
import { print } from '../output.js';
import { readArchiveFile } from '../packages/archive-file.js';
import { type PlaceOptions, placeOf } from '../packages/place.js';

export const run: Run<PlaceOptions> = async ({ args: [folder = '', file = ''], options }) => {
  const place = placeOf(folder, options);
  const { id, version } = await publish(place, await readArchiveFile(file));
  print(
    `Published ${id} ${version}. The market's signatures last ${place.days} days; "market refresh" renews them.`,
  );
  return undefined;
};
