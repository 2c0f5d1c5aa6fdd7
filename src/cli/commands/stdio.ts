import { appSurface, hubSurface } from '../../bridge/surface.js';
import { within } from '../../host/within.js';
import { startStdio } from '../../server/stdio.js';
import type { Run } from '../command.js';
import { attachConsole } from '../console.js';
import { takeUpDuties } from '../duties/gateway.js';
import { withGateway } from '../gateway.js';
import { aborted, stopSignal } from '../lifetime.js';
import { writeOut } from '../output.js';
import { startTelemetry } from '../telemetry.js';

const LAST_REPLIES_MS = 1000;

const serve: Run = ({ args: [appId], options }) =>
  withGateway(options, async (gateway) => {
    const { account, accounts, log } = gateway;
    const telemetry = await startTelemetry(gateway);
    const host = gateway.host.as({ person: account });

    await gateway.load(appId);
    const stop = stopSignal();
    const consolePort = attachConsole(gateway);
    const server = startStdio(
      appId ? appSurface(host, appId) : hubSurface(host),
      process.stdin,
      writeOut,
      log,
    );
    takeUpDuties(gateway, consolePort, stop);
    // A script may pipe its requests in and close at once; it still gets its replies.
    const clientGone = server.ended.then(() => within(LAST_REPLIES_MS, server.answered())).then(server.close);
    await Promise.race([aborted(stop), clientGone]);
    consolePort.close();
    await accounts.close();
    await within(LAST_REPLIES_MS, server.answered());
    await Promise.all([server.close(), telemetry.close()]);
    return undefined;
  });

export const run: Run = async (invocation) => {
  const result = await serve(invocation);
  // Output that a client never reads must not keep the process alive.
  setTimeout(() => process.exit(), LAST_REPLIES_MS).unref();
  return result;
};
