import { print, printTable } from '../../platform/index.js';
import { AppContractError } from '../../sdk/index.js';
import { copyToPostgres, storeProblem } from '../../store/index.js';
import type { Run } from '../command.js';
import { destinationOf, type MoveOptions, printMoved } from './store-relocate.js';

export const run: Run<MoveOptions> = async ({ options }) => {
  const { relocation, url } = await destinationOf(options);
  if (!url)
    throw new AppContractError(
      'INVALID_CONFIGURATION',
      'Name the database to copy to in the config first: "store": "postgres://…".',
    );
  const { counts, moved } = await copyToPostgres(relocation, url).catch((cause) =>
    Promise.reject(storeProblem({ home: relocation.home, url }, cause)),
  );
  printTable(
    ['TABLE', 'ROWS'],
    Object.entries(counts).map(([table, rows]) => [table, String(rows)]),
  );
  print('The SQLite store is retired.');
  printMoved(moved, relocation);
  return undefined;
};
