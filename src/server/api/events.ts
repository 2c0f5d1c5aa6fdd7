import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Router } from 'express';
import type { ApprovalSummary } from '../../host/index.js';
import { withTimeout } from '../../platform/index.js';
import { stringifyJson } from '../../sdk/index.js';
import type { ApproverAccess } from '../access.js';
import type { Authenticate } from '../authentication.js';

const QUIET_MS = 100;
const HEARTBEAT_MS = 5000; // also notices a request that expired, and a browser that was signed out

/** One line of the stream. It comes whenever anything in the store may have changed. */
export interface ConsoleEvent {
  waiting: ApprovalSummary[];
}

/** A stream of JSON lines. While a browser reads it, the console counts as open. */
export function eventRoutes(
  { approvals, presence, closing }: ApproverAccess,
  authenticate: Authenticate,
): Router {
  return Router().get('/events', async (request, response) => {
    const closed = once(response, 'close');
    let onChange = (): void => undefined;
    const leave = await presence.enter();
    const unwatch = approvals.watch(() => onChange());
    response.on('close', () => onChange()).type('application/x-ndjson');
    try {
      while (!response.closed) {
        const changed = new Promise<void>((resolve) => {
          onChange = resolve;
        });
        if (closing.aborted) return void response.end(); // the console finds another process
        await authenticate(request.headers, 'api');
        const event: ConsoleEvent = { waiting: await approvals.summaries() };
        if (!response.write(`${stringifyJson(event)}\n`))
          await Promise.race([once(response, 'drain'), closed]);
        await Promise.all([withTimeout(HEARTBEAT_MS, changed), sleep(QUIET_MS)]);
      }
    } finally {
      unwatch();
      await leave();
    }
  });
}
