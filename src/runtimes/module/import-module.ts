import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { ModuleCache } from 'jiti';
import { withTimeout } from '../../platform/index.js';
import { AppContractError } from '../../sdk/index.js';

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

interface Exports {
  default?: unknown;
}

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
  const withJiti = () => importWithJiti(file, cacheDir, compiled);
  // jiti too would try Node first, but takes a while to load.
  const loading = file.endsWith('.mjs') && !compiled ? importWithNode(file).catch(withJiti) : withJiti();
  const loaded = await withTimeout(LOAD_MS, loading);
  if (!loaded)
    throw new AppContractError(
      'INVALID_APP',
      `It was still loading after ${LOAD_MS / 1000} s. Move slow work into run.`,
    );
  return loaded.default;
}

async function importWithNode(file: string): Promise<Exports> {
  const exports: Exports = await import(pathToFileURL(file).href);
  return { default: exports.default ?? exports }; // as jiti does
}

async function importWithJiti(file: string, cacheDir: string, compiled?: CompiledFiles): Promise<Exports> {
  const { createJiti } = await import('jiti');
  const resolverAt = (place: string) => (name: string) =>
    createJiti(place, { fsCache: false }).esmResolve(name, { try: true });
  const [theirs, ours] = [resolverAt(file), resolverAt(import.meta.url)];
  const missing = PROVIDED.filter((name) => !theirs(name.replace(/\/.*/, '')));
  const alias = Object.fromEntries(missing.map((name) => [name, fileURLToPath(String(ours(name)))]));
  const jiti = createJiti(file, { alias, fsCache: cacheDir, moduleCache: false });
  return (
    compiled
      ? jiti.evalModule(readFileSync(file, 'utf8'), {
          filename: realpathSync(file),
          async: true,
          cache: compiled,
        })
      : jiti.import(file)
  ) as Promise<Exports>;
}
