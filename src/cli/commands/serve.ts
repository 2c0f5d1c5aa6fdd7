import { setTimeout as sleep } from 'node:timers/promises';
import { AppContractError } from '../../sdk/errors.js';
import { startHttp } from '../../server/http.js';
import type { Run } from '../command.js';
import { attachConsole, webOptionsOf } from '../console.js';
import { lookAfterAccounts } from '../duties/accounts.js';
import { takeUpDuties } from '../duties/gateway.js';
import { repeat } from '../duties/repeat.js';
import { type Gateway, withGateway } from '../gateway.js';
import { aborted, stopSignal } from '../lifetime.js';
import { logEvent } from '../log.js';
import { print } from '../output.js';
import { commandLine, launchOf } from '../self.js';
import { startTelemetry } from '../telemetry.js';
import { agentToken, tokensFromEnvironment } from '../tokens.js';

const WATCH_MS = 150; // sooner than an author can switch windows

interface Options {
  host?: string;
  port?: string;
  allowAnonymous?: boolean;
  watch?: boolean;
}

function readPort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new AppContractError('INVALID_CONFIGURATION', '--port takes a number from 0 to 65535.');
}

/** The token itself is not printed, since this output often ends up in a log. */
function printWelcome({ host, settings, publicUrl }: Gateway, listening: string, anonymous: boolean): void {
  const url = publicUrl ?? listening;
  const header =
    anonymous || settings.config.oidc
      ? ''
      : ` --header "Authorization: Bearer $(${commandLine(settings, 'token')})"`;
  print(
    [
      `Gatehouse is serving on ${listening}`,
      `  ${url}/mcp (all apps)`,
      ...host.apps().map(({ id }) => `  ${url}/apps/${id}/mcp`),
      '',
      'For Claude Code, run this in the folder where you use it:',
      `  claude mcp add --transport http gatehouse ${url}/mcp${header}`,
      '',
      'For Claude Desktop or Cursor, which start their own gateway, paste this into the MCP config:',
      `  ${JSON.stringify({ mcpServers: { gatehouse: launchOf(settings, ['stdio']) } })}`,
      '',
      `Gated calls wait for you in the console, or at a terminal:\n  ${commandLine(settings, 'console')}\n  ${commandLine(settings, 'approve')}`,
    ].join('\n'),
  );
}

export const run: Run<Options> = ({ options }) =>
  withGateway(options, async (gateway) => {
    const { host, settings } = gateway;
    const { http } = settings.config;
    const port = options.port === undefined ? http.port : readPort(options.port);

    const telemetry = await startTelemetry(gateway);
    await host.open();
    if (options.watch) await gateway.watchModules();
    await gateway.load();
    const stop = stopSignal();
    const token = await agentToken(settings.home);
    settings.secrets.add(token);
    const allowAnonymous = options.allowAnonymous ?? false;
    const consolePort = attachConsole(gateway);
    const server = await startHttp({
      ...webOptionsOf(gateway),
      host: options.host || settings.variables.fill(http.host, ['http', 'host']),
      port,
      allowedHosts: http.allowedHosts,
      agentToken: token,
      approverToken: tokensFromEnvironment.approver,
      allowAnonymous,
      metrics: telemetry.metrics,
      stopping: stop,
    });

    if (settings.config.telemetry.logs === 'text') printWelcome(gateway, server.url, allowAnonymous);
    else logEvent({ event: 'start', url: server.url });
    takeUpDuties(gateway, consolePort, stop);
    lookAfterAccounts(gateway, stop);
    if (options.watch) repeat(gateway, WATCH_MS, stop, gateway.reloadChanged);
    await aborted(stop);
    await sleep(http.lingerSeconds * 1000);
    consolePort.close();
    await server.close(gateway.accounts.close());
    await telemetry.close();
    return undefined;
  });
