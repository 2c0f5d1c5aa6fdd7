import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../sdk/errors.js';
import type { Gateway } from './gateway.js';
import { commandLine } from './self.js';

const CHECK_MS = 500;

/** Tells the person, on stderr, of each request that comes to wait for one of this process's apps. */
export async function announceRequests({ host, settings, log }: Gateway, stop: AbortSignal): Promise<void> {
  let announced = new Set<string>();
  let lastProblem = '';
  while (!stop.aborted) {
    try {
      const served = new Set(host.apps().map(({ id }) => id));
      const waiting = (await host.approvals.summaries()).filter(({ appId }) => served.has(appId));
      for (const { id, appId, capabilityId } of waiting.filter(({ digest }) => !announced.has(digest))) {
        log(
          `${appId}/${capabilityId} waits for your approval. Review it with: ${commandLine(settings, 'approve', id)}`,
        );
      }
      announced = new Set(waiting.map(({ digest }) => digest));
    } catch (error) {
      if (!stop.aborted && messageOf(error) !== lastProblem) log(messageOf(error));
      lastProblem = messageOf(error);
    }
    await sleep(CHECK_MS, undefined, { ref: false });
  }
}
