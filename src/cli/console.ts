import type { Snippet } from '../server/api/apps.js';
import { ConsolePort } from '../server/console-port.js';
import type { WebOptions } from '../server/web.js';
import type { Gateway } from './gateway.js';
import { launchOf, packageFile, shellWord } from './self.js';
import { tokensFromEnvironment } from './tokens.js';

export const reviewPage = (taskId: string): string => `/review/${taskId}`;

function snippetsOf({ settings }: Gateway, appId?: string): Snippet[] {
  const name = appId ?? 'gatehouse';
  const launch = launchOf(settings, appId ? ['stdio', appId] : ['stdio']);
  const variables = Object.entries(launch.env ?? {}).flatMap(([key, value]) => ['--env', `${key}=${value}`]);
  const words = (...command: string[]): string =>
    [...command, name, ...variables, '--', launch.command, ...launch.args].map(shellWord).join(' ');
  return [
    { client: 'Claude Code', text: words('claude', 'mcp', 'add') },
    { client: 'Claude Desktop, Cursor', text: JSON.stringify({ mcpServers: { [name]: launch } }, null, 2) },
    {
      client: 'VS Code',
      text: JSON.stringify({ servers: { [name]: { type: 'stdio', ...launch } } }, null, 2),
    },
    { client: 'Codex', text: words('codex', 'mcp', 'add') },
  ];
}

export function webOptionsOf(gateway: Gateway): WebOptions {
  return {
    pages: packageFile('dist/console'),
    directory: { load: () => gateway.load(), snippets: (appId) => snippetsOf(gateway, appId) },
    clientFile: packageFile('dist/ui.js'),
    shop: async () => new (await import('./packages/shop.js')).LocalShop(gateway),
    log: gateway.log,
  };
}

/** Has this process give review addresses, and serve the console when no other does. */
export function attachConsole(gateway: Gateway): ConsolePort {
  const { host, settings } = gateway;
  const { agent: agentToken, approver: approverToken } = tokensFromEnvironment;
  const port = new ConsolePort(host, {
    ...webOptionsOf(gateway),
    port: settings.config.console.port,
    agentToken,
    approverToken,
  });
  host.desk.canSummon = approverToken !== undefined;
  host.desk.locate = async (taskId) => `${await port.url()}/#${reviewPage(taskId)}`;
  return port;
}

/** The code is in the fragment, which a browser sends to no server. Give this only to a browser or a terminal. */
export async function signInLink(
  { host }: Gateway,
  port: ConsolePort,
  lifeMs: number,
  page = '/',
): Promise<string> {
  return `${await port.url()}/#${page}?signin=${await host.desk.createLink(lifeMs)}`;
}
