import type { CommandSpec } from './command.js';

const DATA_OPTION = {
  '--data <choice>': 'if another source left data under the id: keep it for this package, or delete it',
};
const INSTALL_OPTIONS = {
  '--grant <permission...>': 'consent to a permission, in place of the prompt',
  '--unsigned': 'take a .spkg file, which nobody has signed',
  ...DATA_OPTION,
};
const SIGNING_OPTIONS = {
  '--keys <dir>': 'the folder of the private keys, outside the market',
  '--days <number>': 'how long the signatures last (default: 90)',
};

export const APP_COMMANDS: CommandSpec[] = [
  {
    usage: 'create <dir>',
    summary: 'Write a working app, with a config and a test, into a new folder',
    options: { '--kind <kind>': 'module, miniapp or static (default: module)' },
    examples: ['app create ./todo', 'app create ./flyer --kind static'],
    load: async () => (await import('./commands/app-create.js')).run,
  },
  {
    usage: 'pack <dir>',
    summary: 'Make a .spkg of a project',
    options: { '--out <file>': 'the file to write (default: <id>-<version>.spkg)' },
    examples: ['app pack ./poster --out poster.spkg'],
    load: async () => (await import('./commands/app.js')).pack,
  },
  {
    usage: 'check <file>',
    summary: 'Verify a .spkg, and show what it declares',
    options: { '--json': 'print JSON' },
    examples: ['app check poster.spkg'],
    load: async () => (await import('./commands/app.js')).check,
  },
  {
    usage: 'install <id-or-file>',
    summary: 'Install an app from the market, or from a file',
    options: INSTALL_OPTIONS,
    examples: ['app install poster --grant sitoo_image:generate', 'app install ./poster.spkg --unsigned'],
    load: async () => (await import('./commands/app.js')).install,
  },
  {
    usage: 'update <id-or-file>',
    summary: 'Update an installed app, and keep the version before',
    options: INSTALL_OPTIONS,
    examples: ['app update poster'],
    load: async () => (await import('./commands/app.js')).update,
  },
  {
    usage: 'rollback <id>',
    summary: 'Go back to the version before',
    options: DATA_OPTION,
    examples: ['app rollback poster'],
    load: async () => (await import('./commands/app.js')).rollback,
  },
  {
    usage: 'uninstall <id>',
    summary: 'Remove an installed app, and keep its data',
    examples: ['app uninstall poster'],
    load: async () => (await import('./commands/app.js')).uninstall,
  },
];

export const MARKET_COMMANDS: CommandSpec[] = [
  {
    usage: 'refresh [dir]',
    summary: "Verify the market and list its apps. With a market's folder and --keys, renew its signatures",
    options: { ...SIGNING_OPTIONS, '--json': 'print JSON' },
    examples: ['market refresh', 'market refresh ./market --keys ~/market-keys'],
    load: async () => (await import('./commands/market.js')).refresh,
  },
  {
    usage: 'init <dir>',
    summary: 'Make an empty market, and its keys',
    options: SIGNING_OPTIONS,
    examples: ['market init ./market --keys ~/market-keys'],
    load: async () => (await import('./commands/market.js')).init,
  },
  {
    usage: 'publish <dir> <file>',
    summary: 'Add a package to a market, and sign it',
    options: SIGNING_OPTIONS,
    examples: ['market publish ./market poster.spkg --keys ~/market-keys'],
    load: async () => (await import('./commands/market.js')).publishPackage,
  },
];
