import type { CallOptions } from '../../host/call-request.js';
import type { ApplicationHost } from '../../host/host.js';
import { MAX_WAIT_SECONDS } from '../../host/tasks/views.js';
import { AppContractError, messageOf } from '../../sdk/errors.js';
import { parseJson } from '../../sdk/json.js';
import { unknownCapability } from '../../sdk/nearest.js';
import { type AppReply, errorReply } from '../../sdk/reply.js';
import { commandLineCaller } from '../caller.js';
import type { Run } from '../command.js';
import { attachConsole } from '../console.js';
import { withGateway } from '../gateway.js';
import { stopSignal } from '../lifetime.js';
import { print, printJson } from '../output.js';
import { exitCodeOf, printReply } from '../replies.js';
import { commandLine } from '../self.js';

interface Options {
  params?: string;
  requestId?: string;
  wait?: boolean;
  json?: boolean;
}

/** The shell has taken the quotes off `name="Ada Lovelace"`; they go back on. */
function joinCommand([first = '', ...pairs]: string[]): string {
  const requote = (pair: string): string =>
    pair.replace(
      /^([^=]+=)(?!["[{])(.*\s.*)$/s,
      (_all, key: string, value: string) => key + JSON.stringify(value),
    );
  return [first, ...pairs.map(requote)].join(' ');
}

function parseParams(json: string, words: string[]): unknown {
  if (words.length !== 1) {
    throw new AppContractError(
      'INVALID_PARAMETERS',
      'With --params, give the capability id and no key=value pairs.',
    );
  }
  try {
    return parseJson(json);
  } catch (error) {
    throw new AppContractError('INVALID_PARAMETERS', `--params is not valid JSON: ${messageOf(error)}`);
  }
}

async function send(
  host: ApplicationHost,
  appId: string,
  words: string[],
  params: string | undefined,
  options: CallOptions,
): Promise<AppReply> {
  try {
    if (params !== undefined)
      return await host.call(appId, String(words[0]), parseParams(params, words), options);
    const reply = await host.invoke(appId, joinCommand(words), options);
    if (reply) return reply;
    const known = (await host.capabilities(appId, options.caller)).map(({ id }) => id);
    throw unknownCapability(appId, String(words[0]?.split(/\s/)[0]), known);
  } catch (error) {
    return errorReply(appId, error);
  }
}

export const run: Run<Options> = ({ args: [appId = '', ...words], options }) =>
  withGateway(options, async (gateway) => {
    const { account, load, settings, log } = gateway;
    const host = gateway.host.as({ person: account });
    const consolePort = attachConsole(gateway);
    await load(appId);
    const call = { caller: commandLineCaller(), signal: stopSignal() };
    let reply = await send(host, appId, words, options.params, { ...call, requestId: options.requestId });
    // A task that the app keeps itself has no reply to wait for.
    const task = reply.runId?.startsWith('task_') ? reply.runId : undefined;
    const howToApprove = (): string =>
      `The call waits for approval. Review it with: ${commandLine(settings, 'approve', String(task))}`;
    if (task && reply.status === 'needs-approval' && options.wait) log(howToApprove());
    const unfinished = (): boolean =>
      reply.status === 'processing' || (reply.status === 'needs-approval' && options.wait === true);
    while (task && reply.runId === task && unfinished() && !call.signal.aborted) {
      reply = await host.call(appId, 'gatehouse.task', { task, wait: MAX_WAIT_SECONDS }, call);
    }
    if (options.json && consolePort.isServedHere && reply.status === 'needs-approval')
      log('Its reviewUrl works once a gateway, or "gatehouse console", is running.');
    if (options.json) printJson(reply);
    else if (task && reply.status === 'needs-approval') print(howToApprove());
    else printReply(reply);
    return exitCodeOf(reply);
  });
