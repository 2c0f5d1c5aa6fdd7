import { setMaxListeners } from 'node:events';
import { LOCAL } from '../host/accounts/account.js';
import type { Actor } from '../host/session.js';
import type { Accounts, Workspace } from '../server/workspace.js';
import type { Gateway } from './gateway.js';
import type { Held, OpenAccounts } from './open-accounts.js';
import { snippetsOf } from './snippets.js';

type WorkspaceOf = (actor: Actor) => Workspace;

function limitOf({ account, settings }: Gateway): number | undefined {
  const { perMinute, accounts } = settings.config.rateLimit;
  if (Object.hasOwn(accounts, account)) return accounts[account];
  return account === LOCAL ? undefined : perMinute;
}

async function open({ gateway, closed }: Held): Promise<WorkspaceOf> {
  const { account, host } = gateway;
  // The local account's apps are loaded by its command, which may want only one of them.
  if (account !== LOCAL) await host.team.enroll(account).then(() => gateway.load());
  setMaxListeners(0, closed);
  const limit = limitOf(gateway);
  const quota = limit === undefined ? undefined : host.team.quota(account, limit);
  const common: Omit<Workspace, 'host'> = {
    directory: { load: () => gateway.load(), snippets: (appId) => snippetsOf(gateway, appId) },
    shop: async () => new (await import('./packages/shop.js')).LocalShop(gateway),
    cancellations: host.cancellations(),
    takeTurn: quota && (() => quota.take()),
    closed,
  };
  const workspaces = new Map<string, Workspace>();
  return (actor) => {
    const key = `${actor.role ?? ''} ${actor.person ?? ''} ${actor.apps ?? ''}`;
    const workspace = workspaces.get(key) ?? { ...common, host: host.as(actor) };
    workspaces.set(key, workspace);
    return workspace;
  };
}

/** The open accounts, as the HTTP server enters them. */
export function workspacesOf(accounts: OpenAccounts): Accounts {
  const opened = new WeakMap<Gateway, Promise<WorkspaceOf>>();
  return {
    team: accounts.local.host.team,
    async enter(account, actor, visit) {
      const held = accounts.hold(account);
      if (account === LOCAL || visit.destroyed) held.release();
      else visit.once('close', held.release);
      const opening = opened.get(held.gateway) ?? open(held);
      opened.set(held.gateway, opening);
      try {
        return (await opening)(actor);
      } catch (error) {
        opened.delete(held.gateway); // the next request tries again
        throw error;
      }
    },
  };
}
