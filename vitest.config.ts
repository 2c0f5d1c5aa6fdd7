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
  'remembering',
  'tasks',
  'tickets',
];

/** Only `npm run test:all` runs these and PostgreSQL's: with them, two cores need over ten minutes. */
const SLOW = [
  'console-market',
  'console-pages',
  'miniapp-agent',
  'miniapp-browser',
  'official-servers',
  'templates',
];
const everything = process.env.npm_lifecycle_event !== 'test';

// Tests import the package by its name, and so get what `npm run build` made.
const shared = {
  testTimeout: 60_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 20_000, interval: 50 } },
  server: { deps: { external: [/\/dist\//] } },
};

const sqlite = {
  name: 'sqlite',
  include: ['test/*.test.ts'],
  exclude: everything ? [] : SLOW.map((name) => `test/${name}.test.ts`),
  globalSetup: 'scripts/chromium.mjs',
};
const postgres = {
  name: 'postgres',
  include: ['test/postgres/*.test.ts', ...ON_BOTH_STORES.map((name) => `test/${name}.test.ts`)],
  globalSetup: 'scripts/postgres.mjs',
};

const hasPostgres = everything && locatePostgres() !== undefined;
if (everything && !hasPostgres) {
  const missing =
    'PostgreSQL was not found, so its tests cannot run. Install it: sudo apt-get install postgresql';
  if (process.env.CI) throw new Error(missing);
  console.warn(missing);
}

export default defineConfig({
  test: {
    maxWorkers: 3,
    projects: (hasPostgres ? [sqlite, postgres] : [sqlite]).map((project) => ({
      test: { ...shared, ...project },
    })),
  },
});
