import { readdirSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import type { Reporter } from 'vitest/node';
import { shared } from '../../../vitest.config.js';

const CHECK_FILES = readdirSync('test/integration/clients').filter((name) => name.endsWith('.check.ts'));

/** A run that left out or skipped a client's checks must not pass for one that tried that client. */
const requireEveryCheck: Reporter = {
  onTestRunEnd(modules) {
    const notRun = CHECK_FILES.filter((name) => {
      const module = modules.find(({ moduleId }) => moduleId.endsWith(`/clients/${name}`));
      const states = [...(module?.children.allTests() ?? [])].map((check) => check.result().state);
      return states.length === 0 || states.some((state) => state !== 'passed' && state !== 'failed');
    });
    if (notRun.length === 0) return;
    console.error(`Not every check ran in: ${notRun.join(', ')}.`);
    process.exitCode = 1;
  },
};

// Not spread from the main config: its `projects` would replace `include`, and run the ordinary suite.
export default defineConfig({
  test: {
    ...shared,
    include: ['test/integration/clients/*.check.ts'],
    globalSetup: 'scripts/fixtures.mjs',
    maxWorkers: 2,
    reporters: ['verbose', requireEveryCheck],
  },
});
