import { execFileSync } from 'node:child_process';
import { chmod, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { build as buildPages } from 'vite';
import { FOR_NODE } from './bundling.mjs';
import { namedExports } from './named-exports.mjs';
import { oneAjv } from './one-ajv.mjs';

const require = createRequire(import.meta.url);

/** Bundled code must travel with its licences. */
async function writeLicences(inputs) {
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const sections = [];
  for (const folder of [...folders].sort()) {
    const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
    const file = (await readdir(folder)).find((entry) => /^licen[cs]e/i.test(entry));
    sections.push(
      `${name} ${version} (${license})\n\n${file ? await readFile(join(folder, file), 'utf8') : ''}`,
    );
  }
  await writeFile('dist/THIRD-PARTY-LICENSES.txt', sections.join(`\n${'-'.repeat(80)}\n`));
}

await rm('dist', { recursive: true, force: true });

// Bundled, because finding and reading hundreds of small files is most of Node's start-up time.
const { metafile } = await build({
  ...FOR_NODE,
  entryPoints: {
    cli: 'src/cli/main.ts',
    index: 'src/sdk/index.ts',
    host: 'src/host/index.ts',
    mcp: 'src/bridge/index.ts',
    renderer: 'apps/images/renderer.ts',
    'reload-hook': 'src/runtimes/module/reload-hook.ts',
    miniapp: 'src/runtimes/miniapp/child/main.ts',
  },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  splitting: true,
  external: [
    '@photostructure/sqlite',
    '@napi-rs/keyring',
    'sharp',
    'jiti',
    'pg-native',
    'tuf-js',
    'prom-client',
    ...['core', 'resources', 'sdk-trace-base', 'exporter-trace-otlp-http'].map(
      (name) => `@opentelemetry/${name}`,
    ),
    '@tufjs/models',
  ],
  plugins: [oneAjv, namedExports('express', 'pg', 'undici')],
  metafile: true,
});
// By itself, so that a page can import the one file.
await build({
  entryPoints: { ui: 'src/ui/index.ts' },
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  target: 'es2022',
});
await chmod('dist/cli.js', 0o755);

const pages = await buildPages({ configFile: 'vite.console.config.ts' });
const pageInputs = pages.output.flatMap(({ moduleIds = [] }) => moduleIds);
await writeLicences([...Object.keys(metafile.inputs), ...pageInputs]);

const tsc = join(dirname(require.resolve('typescript/package.json')), 'bin', 'tsc');
execFileSync(process.execPath, [tsc, '-p', 'tsconfig.types.json'], { stdio: 'inherit' });
