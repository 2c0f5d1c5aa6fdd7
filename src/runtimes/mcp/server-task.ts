import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, ProtocolError, type RequestOptions, SdkHttpError } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { outcomeUnknown } from '../../host/index.js';
import type { JsonObject } from '../../sdk/index.js';
import { reasonOf } from './failures.js';
import { NO_ANSWER } from './transport.js';

const POLL_MS = 1000;

const anyResult = z.looseObject({});
const createdTask = z.object({ task: z.object({ taskId: z.string() }) });

/** A proxy ends a request that waits for long, while the task goes on. */
const wasCutOff = (error: unknown): boolean =>
  error instanceof SdkHttpError
    ? [408, 502, 503, 504, 524].includes(error.status)
    : error instanceof TypeError || (error instanceof ProtocolError && error.code === NO_ANSWER);

/** Calls a tool that runs only as a task of the server's own, and waits for its result. */
export async function callAsTask(client: Client, call: object, options: RequestOptions): Promise<JsonObject> {
  const { task } = await client.request(
    { method: 'tools/call', params: { ...call, task: {} } },
    createdTask,
    options,
  );
  for (;;) {
    try {
      return (await client.request(
        { method: 'tasks/result', params: task },
        anyResult,
        options,
      )) as JsonObject;
    } catch (error) {
      if (wasCutOff(error) && !options.signal?.aborted) await sleep(POLL_MS);
      else if (error instanceof ProtocolError) throw error;
      else {
        // The call has begun, so this failure must not read as one after which it can be sent again.
        client.request({ method: 'tasks/cancel', params: task }, anyResult).catch(() => undefined);
        throw outcomeUnknown(`The server's task gave no result: ${reasonOf(error)}`);
      }
    }
  }
}
