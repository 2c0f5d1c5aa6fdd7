import type { ConsolePort } from '../../server/console-port.js';
import { reviewPage, signInLink } from '../console.js';
import { hasDesktop, openInBrowser } from '../desktop.js';
import type { Gateway } from '../gateway.js';
import { commandLine } from '../self.js';

const OPENED_LINK_MS = 2 * 60_000;

export const opensByItself = ({ settings }: Gateway): boolean => settings.config.console.open && hasDesktop();

/** Tells the person of each request that comes to wait for one of this process's apps: on stderr, and by opening the console. */
export function announcer(gateway: Gateway, port: ConsolePort): () => Promise<void> {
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
