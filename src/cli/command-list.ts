import type { CommandGroup, CommandSpec } from './command.js';
import { APP_COMMANDS, MARKET_COMMANDS } from './package-commands.js';

const JSON_OPTION = { '--json': 'print JSON' };
const YES_OPTION = { '--yes': 'take every offer without asking' };

export const COMMANDS: (CommandSpec | CommandGroup)[] = [
  {
    usage: 'setup',
    summary: "Put your clients' MCP servers behind the gate, and connect those clients to the hub",
    options: { ...YES_OPTION, '--undo': 'put back everything that setup changed' },
    examples: ['setup', 'setup --undo'],
    load: () => import('./commands/setup.js'),
  },
  {
    usage: 'connect <client> [app]',
    summary: 'Add the hub, or one app, to claude-code, claude-desktop, cursor, vscode or codex',
    options: {
      '--http': 'connect to a running "gatehouse serve", with the token',
      '--print': 'print the entry, and change nothing',
      '--remove': 'take the entry out',
    },
    examples: ['connect claude-code', 'connect cursor materials --http'],
    load: () => import('./commands/connect.js'),
  },
  {
    usage: 'import [client|file]',
    summary: 'Copy the MCP servers of a client, a file or all clients into the config, and start each once',
    options: YES_OPTION,
    examples: ['import claude-desktop', 'import ./.mcp.json'],
    load: () => import('./commands/import.js'),
  },
  {
    usage: 'doctor',
    summary: 'Check the config, store, keys, apps and clients, and say how to mend what fails',
    options: JSON_OPTION,
    examples: ['doctor'],
    load: () => import('./commands/doctor.js'),
  },
  {
    usage: 'stdio [app]',
    summary: 'Serve one app, or the hub of all apps, to the MCP client that starts this command',
    examples: ['stdio', 'stdio materials'],
    load: () => import('./commands/stdio.js'),
  },
  {
    usage: 'serve',
    summary: 'Serve over HTTP: the hub at /mcp, and each app at /apps/<app>/mcp',
    options: {
      '--host <address>': 'the address to listen on (default: 127.0.0.1)',
      '--port <number>': 'the port to listen on (default: 7411)',
      '--allow-anonymous': 'open MCP without a token, on loopback only',
      '--watch': 'load a module again when one of its files changes',
    },
    examples: ['serve --port 8080', 'serve --watch --config ./mcp.config.json'],
    load: () => import('./commands/serve.js'),
  },
  {
    usage: 'init',
    summary: 'Write a config file to start from',
    examples: ['init', 'init --config ./mcp.config.json'],
    load: () => import('./commands/init.js'),
  },
  {
    usage: 'apps',
    summary: 'List the apps, their capabilities and what policy says of each',
    options: JSON_OPTION,
    examples: ['apps --json'],
    load: () => import('./commands/apps.js'),
  },
  {
    usage: 'call <app> [command...]',
    summary: 'Call a capability. Exits with 2 while it waits for approval',
    options: {
      '--params <json>': 'the parameters as a JSON object, in place of key=value',
      '--request-id <id>': 'the same id gives the same task, never a second run',
      '--wait': 'if it needs approval, wait for the decision and the result',
      ...JSON_OPTION,
    },
    examples: [
      'call hello greet name="Ada Lovelace"',
      `call hello greet --params '{"name":"Ada"}'`,
      'call hello help',
    ],
    load: () => import('./commands/call.js'),
  },
  {
    usage: 'console',
    summary: 'Open the console in a browser, signed in',
    options: { '--sign-out': 'sign every browser out instead' },
    examples: ['console'],
    load: () => import('./commands/console.js'),
  },
  {
    usage: 'approvals',
    summary: 'List the requests that wait for a person',
    options: JSON_OPTION,
    examples: ['approvals'],
    load: () => import('./commands/approvals.js'),
  },
  {
    usage: 'approve [id]',
    summary: 'Review a request at this terminal. Without an id, wait and review each in turn',
    examples: ['approve', 'approve task_3f9c2a7d51be04c8'],
    load: () => import('./commands/approve.js'),
  },
  {
    usage: 'deny <id>',
    summary: 'Deny a request',
    options: { '--reason <text>': 'why; the agent is told' },
    examples: ['deny task_3f9c2a7d51be04c8 --reason "Wrong folder"'],
    load: () => import('./commands/deny.js'),
  },
  {
    usage: 'rules',
    summary: 'List the decisions that approvers asked to have remembered',
    options: { '--revoke <id>': 'forget one, at once and in every process', ...JSON_OPTION },
    examples: ['rules', 'rules --revoke rule_8c41d07be29a'],
    load: () => import('./commands/rules.js'),
  },
  {
    usage: 'login <app>',
    summary: 'Log in to a remote MCP server',
    examples: ['login notion'],
    load: () => import('./commands/login.js'),
  },
  {
    usage: 'tasks [app]',
    summary: 'List the latest tasks',
    options: JSON_OPTION,
    examples: ['tasks materials'],
    load: () => import('./commands/tasks.js'),
  },
  {
    usage: 'config <app> [key=value...]',
    summary: "Show or change an app's configuration and credentials",
    options: {
      '--secret <slot>': 'save a credential, from a hidden prompt or stdin',
      '--forget <slot>': 'delete a credential',
      '--unset <key>': 'put one setting back to its default',
      '--reset': 'put all settings back to their defaults, and print the old ones',
      ...JSON_OPTION,
    },
    examples: [`config materials 'roots=["~/Work"]'`, 'config mail --secret password'],
    load: () => import('./commands/config.js'),
  },
  {
    usage: 'audit',
    summary: 'List calls and decisions, the newest first',
    options: {
      '--app <id>': 'only this app',
      '--capability <id>': 'only this capability',
      '--event <name>': 'only this event, such as call, approve or deny',
      '--outcome <name>': 'only this outcome, such as success or DENIED',
      '--task <id>': 'only this task',
      '--since <time>': 'from this ISO date or time',
      '--until <time>': 'before this ISO date or time',
      '--limit <count>': 'at most this many rows (default: 100)',
      ...JSON_OPTION,
    },
    examples: ['audit --app files --since 2026-12-01 --json'],
    load: () => import('./commands/audit.js'),
  },
  { usage: 'app', summary: 'Create, pack and install apps', commands: APP_COMMANDS },
  { usage: 'market', summary: 'Use or publish a signed market of apps', commands: MARKET_COMMANDS },
  {
    usage: 'store',
    summary: 'Look after the store',
    commands: [
      {
        usage: 'copy',
        summary: "Move this home's SQLite store into the config's PostgreSQL, and retire it",
        examples: ['store copy'],
        load: () => import('./commands/store-copy.js'),
      },
    ],
  },
  {
    usage: 'token',
    summary: 'Print the token that MCP clients send over HTTP',
    examples: ['token'],
    load: () => import('./commands/token.js'),
  },
];
