import { messageOf } from '../sdk/errors.js';
import type { HostParts } from './assemble.js';
import { within } from './within.js';

const CLEAN_UP_MS = 500; // for aborted calls to take away what they had half done

/** Refuses new calls, and ends the running ones: by waiting, and then by force. */
export async function drain({ services, closing, calls, worker }: HostParts): Promise<void> {
  closing.abort();
  await within(
    services.timing.drainMs,
    calls.drain().then(() => worker.drain()),
  );
  await calls.cutOff();
  worker.running.abortAll();
  await within(CLEAN_UP_MS, Promise.all([calls.drain(), worker.running.finished()]));
}

/** The store closes last, since every step before it still has something to record. */
export async function shutDown({ services, worker, store, link, ownsLink }: HostParts): Promise<void> {
  const report = (error: unknown): void => services.log(messageOf(error));
  await worker.stop().catch(report);
  await Promise.all(services.apps.list().map((app) => app.stop?.().catch(report)));
  await services.audit.flush();
  await store.close();
  if (ownsLink) await link.close();
}
