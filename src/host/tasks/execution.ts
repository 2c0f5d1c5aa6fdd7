import { AppContractError, messageOf } from '../../sdk/errors.js';
import { MAX_MESSAGE_BYTES, stringifyJson } from '../../sdk/json.js';
import { errorReply } from '../../sdk/reply.js';
import { type AppProgress, appProgressSchema } from '../../sdk/tasks.js';
import type { Prepared, RunContext, RunResult, Target } from '../app.js';
import { outcomeOf } from '../observer.js';
import type { CallControls, Services } from '../services.js';
import type { Session } from '../session.js';
import { cancelled, outcomeUnknown } from './endings.js';

/** The handle on one call while it is prepared and run. */
export class Execution implements CallControls {
  readonly task: { id: string; revision: number };
  onProgress?: (progress: AppProgress) => void;
  latestProgress?: AppProgress;
  traceparent?: string;
  #controller?: AbortController;
  #caller?: AbortSignal;

  constructor(id: string, revision = 1) {
    this.task = { id, revision };
  }

  // Made on demand: most calls never look at it, and it is dear to make.
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  abort(reason: AppContractError): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }

  /** Until the call is stored, it ends when its caller goes away. Without a signal, it is on its own. */
  tieTo(caller: AbortSignal | undefined): void {
    this.#caller?.removeEventListener('abort', this.#callerGone);
    this.#caller = caller;
    caller?.addEventListener('abort', this.#callerGone);
  }

  readonly #callerGone = (): void => this.abort(cancelled({ dispatched: true, paid: false }));

  readonly progress = (reported: AppProgress): void => {
    this.latestProgress = appProgressSchema.parse(reported);
    this.onProgress?.(this.latestProgress);
  };
}

function assertDeliverable(result: RunResult): void {
  const undeliverable = (code: string, problem: string): AppContractError =>
    new AppContractError(code, `The call ran, but ${problem}`, { disposition: 'unknown_after_dispatch' });
  let json: string;
  try {
    json = stringifyJson(result);
  } catch (error) {
    throw undeliverable('PROVIDER_ERROR', `its result is not JSON: ${messageOf(error)}`);
  }
  if (Buffer.byteLength(json) > MAX_MESSAGE_BYTES) {
    throw undeliverable('LIMIT_EXCEEDED', 'its result is over the limit of 8 MiB. Ask for less at a time.');
  }
}

export interface Run {
  session: Session;
  target: Target;
  prepared: Prepared;
  execution: Execution;
  context: RunContext;
}

/** The only place where a provider is called. It never throws: a failure is a result too. */
export async function runCapability(
  { session: { person }, target: { app, capability }, prepared, execution, context }: Run,
  { secrets, observer }: Services,
): Promise<RunResult> {
  const seen = observer?.({
    kind: 'run',
    appId: app.id,
    capabilityId: capability.declaration.id,
    person,
    parent: execution.traceparent,
  });
  execution.traceparent = seen?.traceparent ?? execution.traceparent;
  let result: RunResult;
  try {
    result = await capability.run(prepared, context);
    assertDeliverable(result);
  } catch (error) {
    const known = error instanceof AppContractError ? error : outcomeUnknown(`${messageOf(error)}.`);
    result = errorReply(app.id, known);
  }
  const failed = result.status === 'error';
  const redacted = (failed ? secrets : secrets.credentials).redactAll(result);
  seen?.end({ outcome: outcomeOf(redacted), failed, taskId: execution.task.id });
  return redacted;
}
