import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { FOR_NODE } from './bundling.mjs';
import { oneAjv } from './one-ajv.mjs';

// Inside the package, so that they find it by its name.
const FOLDER = 'test/fixtures/built';
const OFTEN_STARTED = ['acp-agent.mjs', 'courier.ts', 'mail.ts', 'modern-server.mjs', 'upstream-stdio.mjs'];

/** Vitest's global setup: bundles fixtures once, which each start would otherwise compile or gather from many files. */
export default async function buildFixtures() {
  const { outputFiles } = await build({
    ...FOR_NODE,
    entryPoints: OFTEN_STARTED.map((name) => `test/fixtures/${name}`),
    outdir: FOLDER,
    outExtension: { '.js': '.mjs' },
    external: ['gatehouse-mcp'],
    plugins: [oneAjv],
    write: false,
  });
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(`${FOLDER}/.gitignore`, '*\n');
  for (const { path, contents } of outputFiles) {
    // Another run may be reading it.
    writeFileSync(`${path}.${process.pid}`, contents);
    renameSync(`${path}.${process.pid}`, path);
  }
}
