import { type GatewayOptions, loadSettings, placementOf, storeUrlOf } from '../../gateway/index.js';
import { distrustRestored } from '../../host/index.js';
import { print } from '../../platform/index.js';
import { type Moved, type Relocation, relocate } from '../../store/index.js';
import type { Run } from '../command.js';

export interface MoveOptions {
  skipMissing?: boolean;
}

/** Where the config wants the files and the store. */
export async function destinationOf({
  config,
  skipMissing,
}: MoveOptions & GatewayOptions): Promise<{ relocation: Relocation; url?: string }> {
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
  printMoved(await relocate(relocation, url, distrustRestored), relocation);
  return undefined;
};
