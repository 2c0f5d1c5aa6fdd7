import { DAY_MS, LOCAL } from '../../sdk/index.js';
import type { Gateway } from '../gateway.js';
import { repeat, SWEEP_MS, TIDY_MS } from './repeat.js';

/** Hands each orphaned task to its account's host, once. That host then looks after it. */
function orphanAdoption({ accounts, team }: Gateway): () => Promise<void> {
  let handed = new Set<string>();
  return async () => {
    const orphans = await team.orphans();
    const fresh = orphans.filter(({ taskId }) => !handed.has(taskId));
    handed = new Set(orphans.map(({ taskId }) => taskId));
    let failure: unknown;
    for (const account of new Set(fresh.map((orphan) => orphan.account))) {
      const ids = fresh.filter((orphan) => orphan.account === account).map(({ taskId }) => taskId);
      await accounts
        .use(account, async (owner) => {
          await owner.load();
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
export function startAccountJobs(gateway: Gateway, stop: AbortSignal): void {
  const { team, settings } = gateway;
  repeat(gateway.accounts.local.log, SWEEP_MS, stop, orphanAdoption(gateway));

  repeat(gateway.accounts.local.log, TIDY_MS, stop, async () => {
    for (const account of await team.accounts()) {
      if (account !== LOCAL)
        await team.removeOlderThan(account, settings.config.retentionDays * DAY_MS, stop);
    }
  });
}
