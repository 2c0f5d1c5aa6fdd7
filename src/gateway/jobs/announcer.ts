import { openInBrowser } from '../../platform/index.js';
import { type Gateway, reviewPage } from '../gateway.js';
import { commandLine } from '../installation.js';
import type { OpenAccount } from '../open-account.js';

const OPENED_LINK_MS = 2 * 60_000;

/** Tells the person of each request that comes to wait for one of this process's apps: on stderr, and by opening the console. */
export function announcer(gateway: Gateway, account: OpenAccount): () => Promise<void> {
  const { settings, log } = account;
  const { agent, approvals, presence } = account.approver;
  let announced = new Set<string>();
  let unseen: string[] = [];
  return async () => {
    const served = new Set(agent.apps.list().map(({ id }) => id));
    const waiting = (await approvals.summaries()).filter(({ appId }) => served.has(appId));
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
    if (!first || !gateway.opensConsole) return;
    if (await presence.shouldOpenConsole())
      await openInBrowser(await gateway.signInLink(account, OPENED_LINK_MS, reviewPage(first)));
    else if (!(await presence.isPresent())) return; // another process is opening a console, so check again in case that fails
    unseen = [];
  };
}
