import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';
import tsconfig from './tsconfig.json' with { type: 'json' };

/** What every tier has. */
export const common = {
  // A worker keeps its imports and its browser from file to file, so a test must undo what it changes in its process.
  isolate: false,
  tags: [{ name: 'slow', timeout: 120_000 }],
  testTimeout: 60_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 20_000, interval: 50 } },
};

// The package's name leads to its source here, as it does for the compiler, so nothing needs a build.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [path]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: resolve(path),
}));

export default defineConfig({
  resolve: { alias },
  test: { ...common, name: 'unit', include: ['test/unit/**/*.test.ts'] },
});
