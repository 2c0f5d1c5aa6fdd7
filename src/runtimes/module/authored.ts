import { dirname, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Where the gateway's own code is. */
export const OWN_FOLDER = new URL('.', import.meta.resolve('gatehouse-mcp'));

/** Whether a file that `module` reached is its author's, and neither a dependency's nor ours. */
export function isAuthored(file: string, module: string): boolean {
  if (file.startsWith(fileURLToPath(OWN_FOLDER))) return false;
  return !relative(dirname(module), file).split(sep).includes('node_modules');
}
