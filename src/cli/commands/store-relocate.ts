import { loadSettings } from '../../config/load.js';
import { storeUrlOf } from '../../config/store.js';
import type { Moved, Relocation } from '../../host/files/relocation.js';
import { relocate } from '../../host/store/relocate.js';
import type { Run } from '../command.js';
import type { GlobalOptions } from '../gateway.js';
import { print } from '../output.js';
import { placementOf } from '../placement.js';

export interface MoveOptions {
  skipMissing?: boolean;
}

/** Where the config wants the files and the store. */
export async function destinationOf({
  config,
  skipMissing,
}: MoveOptions & GlobalOptions): Promise<{ relocation: Relocation; url?: string }> {
  const settings = await loadSettings(config);
  const relocation: Relocation = { home: settings.home, placement: await placementOf(settings), skipMissing };
  return { relocation, url: storeUrlOf(settings) };
}

export function printMoved({ keys, missing }: Moved, { home, placement }: Relocation): void {
  for (const key of missing) print(`Missing: ${key}`);
  print(`Images and packages in ${placement.bucket?.address ?? home}: ${keys.size - missing.length}.`);
  print('Restart the gateways that are running.');
}

export const run: Run<MoveOptions> = async ({ options }) => {
  const { relocation, url } = await destinationOf(options);
  printMoved(await relocate(relocation, url), relocation);
  return undefined;
};
