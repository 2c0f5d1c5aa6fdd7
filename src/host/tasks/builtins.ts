import * as z from 'zod';
import { type AppCapability, declareCapability } from '../../sdk/contract.js';
import { AppContractError } from '../../sdk/errors.js';
import { readInput } from '../../sdk/input.js';
import type { JsonObject } from '../../sdk/json.js';
import type { AppCommandReply, AppReply } from '../../sdk/reply.js';
import type { AppTask } from '../../sdk/tasks.js';
import type { Caller } from '../caller.js';
import type { Session } from '../session.js';
import type { Ledger, TaskWait } from './ledger.js';
import type { Collector } from './repeats.js';
import type { Tasks } from './tasks.js';
import { MAX_WAIT_SECONDS } from './views.js';

const LISTED_TASKS = 20;

interface BuiltinCall extends Omit<TaskWait, 'ms'>, Collector {
  session: Session;
  caller: Caller;
  appId: string;
  tasks: Tasks;
  ledger: Ledger;
}

interface Builtin {
  declaration: AppCapability;
  run(parameters: JsonObject, call: BuiltinCall): Promise<AppReply>;
}

function builtin<Shape extends z.ZodObject>(
  id: string,
  description: string,
  shape: Shape,
  run: (parameters: z.infer<Shape>, call: BuiltinCall) => Promise<AppReply>,
): [string, Builtin] {
  const input = readInput(shape);
  return [
    id,
    {
      declaration: declareCapability(id, description, input.schema),
      run: async (parameters, call) => run((await input.parse(parameters)) as z.infer<Shape>, call),
    },
  ];
}

/** A task that its provider keeps has no stored reply, only a state. */
function stateReply(task: AppTask): AppCommandReply {
  const { appId, id: runId, revision, status } = task;
  const waits = status === 'needs-approval' || status === 'needs-input';
  const busy = status === 'queued' || status === 'running';
  const data = JSON.parse(JSON.stringify(task));
  return {
    appId,
    status: waits ? status : busy ? 'processing' : 'success',
    text: `The task is ${status}.`,
    data,
    runId,
    revision,
  };
}

const task = z.string().min(1).max(200).describe('The runId of a reply.');

/** The capabilities that every app answers. They reach no provider's work, so policy does not apply. */
export const BUILTINS: ReadonlyMap<string, Builtin> = new Map([
  builtin(
    'gatehouse.task',
    "Wait for a task, and get the call's own reply once there is one.",
    z.strictObject({
      task,
      wait: z.number().min(0).optional().describe(`Seconds to wait, ${MAX_WAIT_SECONDS} at most. Default 0.`),
    }),
    async ({ task: id, wait = 0 }, { session, appId, tasks, ledger, ...waiter }) => {
      const row = await tasks.find(session, appId, id);
      if (!row) return stateReply(await tasks.get(session, appId, id));
      tasks.assertReadable(row);
      const ms = Math.min(wait, MAX_WAIT_SECONDS) * 1000;
      return ledger.collect(await ledger.wait(row, { ...waiter, ms }), waiter);
    },
  ),
  builtin(
    'gatehouse.tasks',
    'List your latest tasks of this app.',
    z.strictObject({}),
    async (_none, call) => {
      const { session, caller, appId, tasks } = call;
      const listed = (await tasks.list(session, { appId, caller, limit: LISTED_TASKS })).map(
        ({ id, title, status, revision, updatedAt, error }) => ({
          id,
          title,
          status,
          revision,
          updatedAt,
          ...(error && { error: error.code }),
        }),
      );
      const text = listed.length > 0 ? 'Read one with gatehouse.task.' : 'You have no tasks of this app.';
      return { appId, status: 'success', text, data: { tasks: listed } };
    },
  ),
  builtin(
    'gatehouse.cancel',
    'Withdraw a call that waits for approval, or stop one that runs.',
    z.strictObject({ task }),
    async ({ task: id }, { session, appId, tasks, ledger }) => {
      const row = await tasks.find(session, appId, id);
      if (!row) {
        await tasks.get(session, appId, id);
        throw new AppContractError(
          'INVALID_TASK',
          "The app keeps this task itself. Use the app's own capability to cancel it.",
        );
      }
      const ended = await ledger.cancel(row);
      const text =
        ended.status === 'cancelled'
          ? (await ledger.collect(ended)).text
          : 'The task had ended already, so nothing was cancelled. Read its result with gatehouse.task.';
      return { appId, status: 'success', text, data: { status: ended.status }, runId: id };
    },
  ),
]);
