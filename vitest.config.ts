import { defineConfig } from 'vitest/config';
import { locatePostgres } from './scripts/postgres.mjs';

/** The host's tests, which run once on each store. */
const ON_BOTH_STORES = [
  'accounts',
  'approvals',
  'audit',
  'bridge',
  'configuration',
  'crashes',
  'images',
  'isolation',
  'order',
  'released-store',
  'remembering',
  'repeats',
  'tasks',
  'tickets',
];

/** `npm test` runs these only on SQLite, to save time. */
const ALSO_ON_POSTGRES = [
  'app-client',
  'differential',
  'http-callers',
  'miniapp-approvals',
  'model',
  'numbers',
  'package-sources',
  'packages',
  'replica-questions',
  'webhook',
];
const onPostgres =
  process.env.npm_lifecycle_event === 'test' ? ON_BOTH_STORES : [...ON_BOTH_STORES, ...ALSO_ON_POSTGRES];

// Tests import the package by its name, and so get what `npm run build` made.
export const shared = {
  // A worker keeps its imports and its browser from file to file, so a test must undo what it changes in its process.
  isolate: false,
  tags: [{ name: 'slow', timeout: 120_000 }],
  testTimeout: 60_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 20_000, interval: 50 } },
  server: { deps: { external: [/\/dist\//] } },
};

const sqlite = {
  name: 'sqlite',
  include: ['test/{integration,browser,model}/*.test.ts'],
  globalSetup: 'scripts/chromium.mjs',
};
const postgres = {
  name: 'postgres',
  include: [
    'test/integration/postgres/*.test.ts',
    ...onPostgres.map((name) => `test/{integration,browser,model}/${name}.test.ts`),
  ],
  globalSetup: ['scripts/postgres.mjs', 'scripts/chromium.mjs'],
};

const hasPostgres = locatePostgres() !== undefined;
if (!hasPostgres) {
  const missing =
    'PostgreSQL was not found, so its tests cannot run. Install it: sudo apt-get install postgresql';
  if (process.env.CI) throw new Error(missing);
  console.warn(missing);
}

export default defineConfig({
  test: {
    teardownTimeout: 30_000, // a worker closes its browser while the others keep the cores busy
    maxWorkers: 4, // more than the cores, since some tests wait for a lease to run out
    globalSetup: 'scripts/fixtures.mjs',
    projects: (hasPostgres ? [sqlite, postgres] : [sqlite]).map((project) => ({
      test: { ...shared, ...project },
    })),
  },
});
