import { setTimeout as sleep } from 'node:timers/promises';
import { webhookOf } from '../config/webhook.js';
import { LOCAL } from '../host/accounts/account.js';
import { messageOf } from '../sdk/errors.js';
import { DAY_MS } from '../sdk/time.js';
import type { ConsolePort } from '../server/console-port.js';
import { reviewPage, signInLink } from './console.js';
import { hasDesktop, openInBrowser } from './desktop.js';
import type { Gateway } from './gateway.js';
import { commandLine } from './self.js';
import type { Herald } from './webhook/herald.js';

const CHECK_MS = 500;
const SWEEP_MS = 1000;
const TIDY_MS = 60 * 60_000;
const OPENED_LINK_MS = 2 * 60_000;

const opensByItself = ({ settings }: Gateway): boolean => settings.config.console.open && hasDesktop();

/** Does `work` again and again, and reports a failure once, however long it lasts. */
export async function repeat(
  { log }: Gateway,
  everyMs: number,
  stop: AbortSignal,
  work: () => Promise<void>,
): Promise<void> {
  let lastProblem = '';
  await sleep(CHECK_MS, undefined, { ref: false }); // the client's first requests come first
  while (!stop.aborted) {
    try {
      await work();
      lastProblem = '';
    } catch (error) {
      if (!stop.aborted && messageOf(error) !== lastProblem) log(messageOf(error));
      lastProblem = messageOf(error);
    }
    await sleep(everyMs, undefined, { ref: false });
  }
}

/** Tells the person of each request that comes to wait for one of this process's apps: on stderr, and by opening the console. */
function announcer(gateway: Gateway, port: ConsolePort): () => Promise<void> {
  const { host, settings, log } = gateway;
  let announced = new Set<string>();
  let unseen: string[] = [];
  return async () => {
    const served = new Set(host.apps().map(({ id }) => id));
    const waiting = (await host.approvals.summaries()).filter(({ appId }) => served.has(appId));
    const fresh = waiting.filter(({ digest }) => !announced.has(digest));
    announced = new Set(waiting.map(({ digest }) => digest));
    for (const { id, appId, capabilityId } of fresh) {
      log(
        `${appId}/${capabilityId} waits for your approval. Review it in the console, or with: ${commandLine(settings, 'approve', id)}`,
      );
    }
    unseen = waiting
      .filter((request) => unseen.includes(request.id) || fresh.includes(request))
      .map(({ id }) => id);
    const [first] = unseen;
    if (!first || !opensByItself(gateway)) return;
    if (await host.desk.shouldSummon())
      await openInBrowser(await signInLink(gateway, port, OPENED_LINK_MS, reviewPage(first)));
    else if (!(await host.desk.isOpen())) return; // another console is on its way, and may never come
    unseen = [];
  };
}

/** Tells the webhook, if there is one, of the waiting requests of every account. */
function serveWebhook({ accounts }: Gateway, stop: AbortSignal): void {
  const { local } = accounts;
  const webhook = webhookOf(local.settings);
  if (!webhook) return;
  let herald: Herald | undefined;
  repeat(local, SWEEP_MS, stop, async () => {
    herald ??= new (await import('./webhook/herald.js')).Herald(
      local,
      webhook,
      await local.host.team.unannounced(),
      stop,
    );
    await herald.round();
    await accounts.closeIdle(); // announcing opens accounts, also in a process that serves only one
  });
}

/** What a long-lived process does beside serving its clients. */
export function takeUpDuties(gateway: Gateway, port: ConsolePort, stop: AbortSignal): void {
  const { host, settings } = gateway;
  serveWebhook(gateway, stop);
  setTimeout(() => host.adoptOrphans(), CHECK_MS).unref(); // it opens the store, and the client's first requests come first
  host.desk.canSummon ||= opensByItself(gateway);
  repeat(gateway, CHECK_MS, stop, announcer(gateway, port));
  repeat(gateway, CHECK_MS, stop, () => port.takeOver());
  repeat(gateway, CHECK_MS, stop, () => gateway.syncInstalled());
  repeat(gateway, TIDY_MS, stop, () => host.removeOlderThan(settings.config.retentionDays * DAY_MS));
}

/** Hands each orphaned task to its account's host, once. That host then looks after it. */
function orphanage({ accounts, host }: Gateway): () => Promise<void> {
  let handed = new Set<string>();
  return async () => {
    const orphans = await host.team.orphans();
    const fresh = orphans.filter(({ taskId }) => !handed.has(taskId));
    handed = new Set(orphans.map(({ taskId }) => taskId));
    let failure: unknown;
    for (const account of new Set(fresh.map((orphan) => orphan.account))) {
      const ids = fresh.filter((orphan) => orphan.account === account).map(({ taskId }) => taskId);
      await accounts
        .use(account, (owner) => {
          for (const id of ids) owner.host.adoptOrphans(id);
        })
        .catch((error) => {
          failure = error;
          for (const id of ids) handed.delete(id);
        });
    }
    if (failure) throw failure;
  };
}

/** What a server does for the accounts beside the local one. Few of them are open at any time. */
export function lookAfterAccounts(gateway: Gateway, stop: AbortSignal): void {
  const { accounts, host, settings } = gateway;
  repeat(gateway, SWEEP_MS, stop, orphanage(gateway));
  repeat(gateway, SWEEP_MS, stop, () => accounts.closeIdle());
  repeat(gateway, TIDY_MS, stop, async () => {
    for (const account of await host.team.accounts()) {
      if (account !== LOCAL)
        await host.team.removeOlderThan(account, settings.config.retentionDays * DAY_MS, stop);
    }
  });
}
