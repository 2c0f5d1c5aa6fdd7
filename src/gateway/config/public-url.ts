import { parseHttpUrl } from '../../sdk/index.js';
import type { Settings } from './load.js';

/** The origin at which people and clients reach the gateway, if the config names one. */
export function publicUrlOf({ config, variables, document }: Settings): string | undefined {
  if (config.publicUrl === undefined) return undefined;
  const written = variables.fill(config.publicUrl, ['publicUrl']);
  const url = parseHttpUrl(written);
  if (url && url.href === `${url.origin}/`) return url.origin;
  throw document.errorAt(
    ['publicUrl'],
    'expected an address without a path, such as "https://gatehouse.example.com".',
  );
}
