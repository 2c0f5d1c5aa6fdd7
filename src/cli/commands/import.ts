import { bringIn, installedClients, readClients, readSource, withOffers } from '../../clients/index.js';
import { print } from '../../platform/index.js';
import { EXIT_FAILED, type Run } from '../command.js';

export const run: Run<{ yes?: boolean }> = async ({ args: [source], options }) => {
  const found = source ? await readSource(source) : await readClients(installedClients());
  const { imported, complete } = await withOffers(options, (offer) => bringIn(found, options, offer));
  if (imported.length > 0)
    print(
      'A client that still lists these servers itself goes around the gate. "gatehouse setup" mends that: for the servers of a project, run it there.',
    );
  return complete && found.complete ? undefined : EXIT_FAILED;
};
