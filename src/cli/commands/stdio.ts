import { defineAppServer, defineHubServer } from '../../bridge/index.js';
import { startJobs, withGateway } from '../../gateway/index.js';
import { withTimeout } from '../../platform/index.js';
import { startStdio } from '../../server/index.js';
import type { Run } from '../command.js';
import { aborted, stopSignal } from '../lifetime.js';
import { writeOut } from '../stdout.js';

const LAST_REPLIES_MS = 1000;

const serve: Run = ({ args: [appId], options }) =>
  withGateway({ ...options, serves: true }, async (account, gateway) => {
    await account.load(appId);
    const stop = stopSignal();
    const access = account.mcpAccess({ person: account.name });
    const server = startStdio(
      appId ? defineAppServer(access, appId) : defineHubServer(access),
      process.stdin,
      writeOut,
      account.log,
    );
    startJobs(gateway, account, stop);
    // A script may pipe its requests in and close at once; it still gets its replies.
    const clientGone = server.ended
      .then(() => withTimeout(LAST_REPLIES_MS, server.answered()))
      .then(server.close);
    await Promise.race([aborted(stop), clientGone]);
    gateway.consolePort.close();
    await gateway.accounts.close();
    await withTimeout(LAST_REPLIES_MS, server.answered());
    await server.close();
  });

// Output that a client never reads must not keep the process alive.
export const run: Run = (invocation) =>
  serve(invocation).finally(() => setTimeout(() => process.exit(), LAST_REPLIES_MS).unref());
