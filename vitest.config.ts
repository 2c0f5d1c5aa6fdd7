import { defineConfig } from 'vitest/config';

// Tests import the package by its name, and so get what `npm run build` made.
export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'scripts/chromium.mjs',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 50 } },
    maxWorkers: 3,
    server: { deps: { external: [/\/dist\//] } },
  },
});
