import { oidcOf } from '../config/oidc.js';
import { LOCAL } from '../host/accounts/account.js';
import { ConsolePort } from '../server/console-port.js';
import type { WebOptions } from '../server/web.js';
import type { Gateway } from './gateway.js';
import { packageFile } from './self.js';
import { tokensFromEnvironment } from './tokens.js';
import { workspacesOf } from './workspaces.js';

export const reviewPage = (taskId: string): string => `/review/${taskId}`;

function loopbackOptionsOf({ accounts }: Gateway): WebOptions {
  const { host, log } = accounts.local;
  return {
    pages: packageFile('dist/console'),
    clientFile: packageFile('dist/ui.js'),
    accounts: workspacesOf(accounts),
    redact: (value) => host.redact(value),
    log,
  };
}

export function webOptionsOf(gateway: Gateway): WebOptions {
  const { settings, publicUrl } = gateway;
  return { ...loopbackOptionsOf(gateway), publicUrl, oidc: oidcOf(settings, publicUrl) };
}

const consoleUrl = async ({ publicUrl }: Gateway, port: ConsolePort): Promise<string> =>
  publicUrl ?? port.url();

/** Has this process give review addresses, and serve the console when no other does. */
export function attachConsole(gateway: Gateway): ConsolePort {
  const { accounts, settings } = gateway;
  const { agent: agentToken, approver: approverToken } = tokensFromEnvironment;
  const port = new ConsolePort(accounts.local.host.storage(''), {
    ...loopbackOptionsOf(gateway),
    port: settings.config.console.port,
    agentToken,
    approverToken,
  });
  accounts.prepareEach(({ account, host: { desk } }) => {
    const isLocal = account === LOCAL;
    desk.canSummon = (isLocal && approverToken !== undefined) || settings.config.webhook !== undefined;
    // An admin's console needs to be told in which account to look.
    const query = isLocal && !gateway.publicUrl ? '' : `?account=${encodeURIComponent(account)}`;
    desk.locate = async (taskId) => `${await consoleUrl(gateway, port)}/#${reviewPage(taskId)}${query}`;
  });
  return port;
}

/** The code is in the fragment, which a browser sends to no server. Give this only to a browser or a terminal. */
export async function signInLink(
  gateway: Gateway,
  port: ConsolePort,
  lifeMs: number,
  page = '/',
): Promise<string> {
  return `${await consoleUrl(gateway, port)}/#${page}?signin=${await gateway.host.desk.createLink(lifeMs)}`;
}
