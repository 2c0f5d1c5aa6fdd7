import { mkdirSync, renameSync, writeFileSync } from 'node:fs';

import { bundle } from './bundling.mjs';

// Inside the package, so that they find it by its name.
const FOLDER = 'test/fixtures/built';
const OFTEN_STARTED = [
  'acp-agent.mjs',
  'courier.ts',
  'mail.ts',
  'modern-server.mjs',
  'step-server.mjs',
  'upstream-stdio.mjs',
];

/** Vitest's global setup: bundles fixtures once, which each start would otherwise compile or gather from many files. */
export default async function buildFixtures() {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(`${FOLDER}/.gitignore`, '*\n');
  for (const name of OFTEN_STARTED) {
    const path = `${FOLDER}/${name.replace(/\.\w+$/, '.mjs')}`;
    const output = { file: `${path}.${process.pid}`, codeSplitting: false };
    await bundle({ input: `test/fixtures/${name}`, external: ['gatehouse-mcp'], output });
    renameSync(output.file, path); // another run may be reading it
  }
}
