import { type GatewayOptions, loadSettings, placementOf, storeUrlOf } from '../../gateway/index.js';
import { endTasksAfterRestore } from '../../host/index.js';
import { AppContractError } from '../../sdk/index.js';
import { copyToPostgres, type Moved, type Relocation, relocate, storeProblem } from '../../store/index.js';
import type { Run } from '../command.js';
import { print, printTable } from '../stdout.js';

interface MoveOptions {
  skipMissing?: boolean;
}

/** Where the config wants the files and the store. */
async function destinationOf({
  config,
  skipMissing,
}: MoveOptions & GatewayOptions): Promise<{ relocation: Relocation; url?: string }> {
  const settings = await loadSettings(config);
  const relocation: Relocation = { home: settings.home, placement: await placementOf(settings), skipMissing };
  return { relocation, url: storeUrlOf(settings) };
}

function printMoved({ keys, missing }: Moved, { home, placement }: Relocation): void {
  for (const key of missing) print(`Missing: ${key}`);
  print(`Images and packages in ${placement.bucket?.address ?? home}: ${keys.size - missing.length}.`);
  print('Restart the gateways that are running.');
}

export const relocateFiles: Run<MoveOptions> = async ({ options }) => {
  const { relocation, url } = await destinationOf(options);
  printMoved(await relocate(relocation, url, endTasksAfterRestore), relocation);
};

export const copy: Run<MoveOptions> = async ({ options }) => {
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
};
