import { isFromGateway } from '../runtimes/module/index.js';
import { messageOf } from '../sdk/index.js';
import type { OpenAccounts } from './open-accounts.js';

const failure = new AbortController();

/** Aborted at the first uncaught error of the gateway's own. Its memory may then be wrong, so the process must stop. */
export const gatewayFailure = failure.signal;

/** Logs each uncaught error. One of a module is survived, so that it does not take the other apps down. */
export function handleUncaughtErrors(accounts: OpenAccounts): void {
  process.on('uncaughtException', (error) => {
    accounts.local.log(accounts.redact(`An error was not handled: ${error?.stack ?? messageOf(error)}`));
    const modules = accounts.all.flatMap(({ loader }) => loader.moduleFiles);
    if (!isFromGateway(error, modules)) return;
    failure.abort(new Error('Gatehouse stopped after an error of its own, shown above. Start it again.'));
  });
}
