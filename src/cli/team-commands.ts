import type { CommandGroup, CommandSpec } from './command.js';

export const TEAM_COMMANDS: (CommandSpec | CommandGroup)[] = [
  {
    usage: 'accounts',
    summary: 'List the accounts',
    options: { '--json': 'print JSON' },
    examples: ['accounts'],
    load: async () => (await import('./commands/tokens.js')).listAccounts,
  },
  {
    usage: 'tokens',
    summary: 'Give people and their agents named tokens, each in an account',
    commands: [
      {
        usage: 'create <name>',
        summary: 'Make a token in the account that --account names, and print it once',
        options: {
          '--role <role>': 'agent, approver or admin (default: agent)',
          '--person <name>': "who holds it (default: the account's name)",
          '--apps <ids>': 'only these apps, with commas between (default: all)',
          '--days <count>': 'it expires after this many days (default: never)',
        },
        examples: [
          'tokens create ada-laptop --account ada',
          'tokens create bob-reviews --account ada --role approver --person bob',
        ],
        load: async () => (await import('./commands/tokens.js')).create,
      },
      {
        usage: 'list',
        summary: 'List the tokens of all accounts, or of the one that --account names',
        options: { '--json': 'print JSON' },
        examples: ['tokens list'],
        load: async () => (await import('./commands/tokens.js')).list,
      },
      {
        usage: 'revoke [name]',
        summary: 'Revoke a token, on every replica at once',
        options: { '--person <name>': "revoke all of a person's tokens and sign-ins, an issuer's too" },
        examples: ['tokens revoke ada-laptop', 'tokens revoke --person ada'],
        load: async () => (await import('./commands/tokens.js')).revoke,
      },
    ],
  },
];
