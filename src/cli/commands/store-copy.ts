import { loadSettings } from '../../config/load.js';
import { storeUrlOf } from '../../config/store.js';
import { copyToPostgres } from '../../host/store/postgres/copy.js';
import { storeProblem } from '../../host/store/problem.js';
import { AppContractError } from '../../sdk/errors.js';
import type { Run } from '../command.js';
import { print, printTable } from '../output.js';

export const run: Run<object> = async ({ options }) => {
  const settings = await loadSettings(options.config);
  const url = storeUrlOf(settings);
  if (!url)
    throw new AppContractError(
      'INVALID_CONFIGURATION',
      'Name the database to copy to in the config first: "store": "postgres://…".',
    );
  const counts = await copyToPostgres(settings.home, url).catch((cause) =>
    Promise.reject(storeProblem({ home: settings.home, url }, cause)),
  );
  printTable(
    ['TABLE', 'ROWS'],
    Object.entries(counts).map(([table, rows]) => [table, String(rows)]),
  );
  print(
    'The SQLite store is retired. Restart the gateways that are running. Images and packages stay in the home.',
  );
  return undefined;
};
