import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { ModuleCache } from 'jiti';
import { within } from '../../host/within.js';
import { AppContractError } from '../../sdk/errors.js';

const LOAD_MS = 10_000;
const PROVIDED = [
  'gatehouse-mcp/host',
  'gatehouse-mcp/mcp',
  'gatehouse-mcp',
  'zod/v3',
  'zod/v4',
  'zod/mini',
  'zod',
];

/** By their paths. */
export type CompiledFiles = ModuleCache;

/** Imports a JavaScript or TypeScript file. Where it has no `gatehouse-mcp` or `zod` of its own, it gets ours. */
export async function importModule(
  file: string,
  cacheDir: string,
  compiled?: CompiledFiles,
): Promise<unknown> {
  if (!existsSync(file))
    throw new AppContractError('INVALID_APP', `There is no file ${file}. Check the path.`);
  const { createJiti } = await import('jiti');
  const resolverAt = (place: string) => (name: string) =>
    createJiti(place, { fsCache: false }).esmResolve(name, { try: true });
  const [theirs, ours] = [resolverAt(file), resolverAt(import.meta.url)];
  const missing = PROVIDED.filter((name) => !theirs(name.replace(/\/.*/, '')));
  const alias = Object.fromEntries(missing.map((name) => [name, fileURLToPath(String(ours(name)))]));
  const jiti = createJiti(file, { alias, fsCache: cacheDir, moduleCache: false });
  const loading = compiled
    ? jiti.evalModule(readFileSync(file, 'utf8'), {
        filename: realpathSync(file),
        async: true,
        cache: compiled,
      })
    : jiti.import(file);
  const loaded = await within(LOAD_MS, Promise.resolve(loading as { default?: unknown }));
  if (!loaded)
    throw new AppContractError(
      'INVALID_APP',
      `It was still loading after ${LOAD_MS / 1000} s. Move slow work into run.`,
    );
  return loaded.default;
}
