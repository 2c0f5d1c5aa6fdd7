import { LOCAL } from '../../host/accounts/account.js';
import { DAY_MS } from '../../sdk/time.js';
import type { Gateway } from '../gateway.js';
import { repeat, SWEEP_MS, TIDY_MS } from './repeat.js';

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
  const { host, settings } = gateway;
  repeat(gateway, SWEEP_MS, stop, orphanage(gateway));

  repeat(gateway, TIDY_MS, stop, async () => {
    for (const account of await host.team.accounts()) {
      if (account !== LOCAL)
        await host.team.removeOlderThan(account, settings.config.retentionDays * DAY_MS, stop);
    }
  });
}
