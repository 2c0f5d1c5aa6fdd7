import type { ApprovalSummary } from '../../host/index.js';
import { codeOf, messageOf } from '../../sdk/index.js';
import { announcementOf, type Webhook } from './announcement.js';
import type { Failure } from './deliver.js';
import type { WebhookOutbox } from './outbox.js';

const ACCOUNTS_PER_ROUND = 5;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000; // a request waits only an hour
const LONGEST_RETRY_AFTER_MS = 5 * 60_000;

interface Dependencies {
  webhook: Webhook;
  outbox: WebhookOutbox;
  /** A waiting request of that account, with the address of its review. Throws `STALE_PLAN` if it waits no longer. */
  requestOf(account: string, taskId: string): Promise<{ request: ApprovalSummary; reviewUrl: string }>;
  stop: AbortSignal;
  log(message: string): void;
}

/** Tells the webhook of waiting requests. The accounts take turns, with one request each. */
export class WebhookNotifier {
  /** By account. These go last, so that one which the receiver always refuses holds up no other. */
  readonly #failed = new Map<string, string[]>();
  #lastAccount = '';
  #backoff?: { reason: string; pauseMs: number; until: number };

  constructor(private readonly deps: Dependencies) {
    const { stop, outbox } = deps;
    stop.addEventListener('abort', () => outbox.releaseClaim().catch(() => undefined)); // it lapses by itself
  }

  async round(): Promise<void> {
    const accounts = await this.deps.outbox.accounts();
    for (const account of this.#failed.keys()) if (!accounts.includes(account)) this.#failed.delete(account);
    const next = Math.max(
      0,
      accounts.findIndex((name) => name > this.#lastAccount),
    );
    for (const account of [...accounts.slice(next), ...accounts.slice(0, next)].slice(
      0,
      ACCOUNTS_PER_ROUND,
    )) {
      // The claim is kept through a pause, or else the other processes would try in our place.
      if (this.deps.stop.aborted || !(await this.deps.outbox.claim())) return;
      if (this.#backoff && performance.now() < this.#backoff.until) return;
      this.#lastAccount = account;
      await this.#announceNext(account);
    }
  }

  async #announceNext(account: string): Promise<void> {
    const failed = this.#failed.get(account) ?? [];
    const untried = await this.deps.outbox.oldest(account, failed);
    const taskId = untried ?? (await this.deps.outbox.oldest(account, []));
    if (!untried) this.#failed.delete(account);
    if (!taskId) return;
    // A stale request was decided meanwhile.
    const failure = await this.#announce(account, taskId).catch((error): Failure | undefined =>
      codeOf(error) === 'STALE_PLAN' ? undefined : { reason: messageOf(error).replace(/\.$/, '') },
    );
    if (!failure) return;
    this.#failed.set(account, untried ? [...failed, taskId] : [taskId]);
    this.#pause(failure);
  }

  async #announce(account: string, taskId: string): Promise<Failure | undefined> {
    const { deliver } = await import('./deliver.js');
    const { request, reviewUrl } = await this.deps.requestOf(account, taskId);
    const failure = await deliver(this.deps.webhook, announcementOf(account, request, reviewUrl));
    if (failure) return failure;
    await this.deps.outbox.markAnnounced(account, taskId, request.revision);
    if (this.#backoff) this.deps.log('The webhook works again.');
    this.#backoff = undefined;
    return undefined;
  }

  #pause({ reason, retryAfterMs = 0 }: Failure): void {
    if (reason !== this.#backoff?.reason && !this.deps.stop.aborted)
      this.deps.log(
        `The webhook was not told of a request: ${reason}. It is tried again while the request waits. If this lasts, check "webhook.url".`,
      );
    const pauseMs = this.#backoff ? Math.min(this.#backoff.pauseMs * 2, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
    const until = performance.now() + Math.max(pauseMs, Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS));
    this.#backoff = { reason, pauseMs, until };
  }
}
