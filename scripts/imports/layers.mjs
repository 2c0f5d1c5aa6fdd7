/**
 * What each folder of src/, and apps/, may import besides its own files.
 *
 * - `uses`: the other layers. Each list is whole: nothing is inherited.
 * - `typesOf`: layers that it may name in `import type` alone.
 * - `without`: packages and built-ins that it may not import; `*` matches anything.
 * - `publicEntries`: it may import this package by name, as an outsider would.
 * - `separateFolders`: each folder in it stands alone.
 */
export const LAYERS = {
  cli: {
    uses: [
      'server',
      'bridge',
      'host',
      'sdk',
      'runtimes',
      'providers',
      'config',
      'market',
      'telemetry',
      'apps',
    ],
  },
  server: { uses: ['bridge', 'host', 'sdk'] },
  bridge: { uses: ['host', 'sdk'] },
  host: {
    uses: ['sdk'],
    without: [
      '@modelcontextprotocol/*',
      '@hono/*',
      'express',
      'hono',
      'undici',
      'ws',
      'node:http',
      'node:http2',
      'node:https',
      'node:net',
      'node:tls',
    ],
  },
  sdk: { uses: [], without: ['node:*'] },
  runtimes: { uses: ['host', 'sdk'] },
  providers: { uses: ['host', 'sdk'] },
  telemetry: { uses: ['host', 'sdk'] },
  config: { uses: ['host', 'sdk'] },
  market: { uses: ['sdk'] },
  ui: { uses: [], typesOf: ['sdk'], without: ['*'] },
  console: { uses: ['sdk'], typesOf: ['host', 'server'] },
  apps: { uses: [], publicEntries: true, separateFolders: true },
};

/** The files whose job is to import a user's code, by a name that is known only then. */
export const LOADERS = ['src/runtimes/miniapp/child/main.ts', 'src/runtimes/module/import-module.ts'];
