import { webhookOf } from '../../config/webhook.js';
import { DAY_MS } from '../../sdk/time.js';
import type { ConsolePort } from '../../server/console-port.js';
import type { Gateway } from '../gateway.js';
import type { Herald } from '../webhook/herald.js';
import { announcer, opensByItself } from './announcer.js';
import { CHECK_MS, repeat, SWEEP_MS, TIDY_MS } from './repeat.js';

/** Tells the webhook, if there is one, of the waiting requests of every account. */
function serveWebhook({ accounts }: Gateway, stop: AbortSignal): void {
  const { local } = accounts;
  const webhook = webhookOf(local.settings);
  if (!webhook) return;
  let herald: Herald | undefined;
  repeat(local, SWEEP_MS, stop, async () => {
    herald ??= new (await import('../webhook/herald.js')).Herald(
      local,
      webhook,
      await local.host.team.unannounced(),
      stop,
    );
    await herald.round();
  });
}

/** What a long-lived process does beside serving its clients. */
export function takeUpDuties(gateway: Gateway, port: ConsolePort, stop: AbortSignal): void {
  const { accounts, host, settings } = gateway;
  serveWebhook(gateway, stop);
  setTimeout(() => host.adoptOrphans(), CHECK_MS).unref(); // it opens the store, and the client's first requests come first
  host.desk.canSummon ||= opensByItself(gateway);
  repeat(gateway, CHECK_MS, stop, announcer(gateway, port));
  repeat(gateway, CHECK_MS, stop, () => port.takeOver());
  repeat(gateway, CHECK_MS, stop, () => gateway.syncInstalled());
  repeat(gateway, SWEEP_MS, stop, () => accounts.closeIdle()); // the webhook opens accounts, even under `stdio`
  repeat(gateway, TIDY_MS, stop, () => host.removeOlderThan(settings.config.retentionDays * DAY_MS));
}
