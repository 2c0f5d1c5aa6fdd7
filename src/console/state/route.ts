import { accountInAddress, addressOfAccount, namedAccount } from './account.js';
import { type Query, withQuery } from './api.js';
import { Cell } from './cell.js';

export interface Route {
  /** The first segment: empty for the inbox. */
  section: string;
  id?: string;
  query: Query;
}

export const route = new Cell<Route>({ section: '', query: {} });

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment; // it names nothing, as the page will say
  }
}

interface Arrivals {
  onSignInLink(code: string): void;
  /** Gives the address that the person had asked for. */
  onIssuerAnswer(answer: string): string;
}

/** Reads the route, and takes out of it what is meant to be read once. */
function takeAddress(arrivals: Arrivals): Route {
  const [, address = '', search] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const { signin, issued, account, ...query } = Object.fromEntries(new URLSearchParams(search));
  if (issued !== undefined) {
    history.replaceState(null, '', arrivals.onIssuerAnswer(issued));
    return takeAddress(arrivals);
  }
  if (signin !== undefined || account)
    history.replaceState(
      null,
      '',
      `${account ? addressOfAccount(account) : ''}#${withQuery(address, query)}`,
    );
  if (signin !== undefined) arrivals.onSignInLink(signin);
  const [, section = '', id] = address.split('/');
  return { section, id: id ? decoded(id) : undefined, query };
}

export function followAddress(arrivals: Arrivals): void {
  const read = (): void => {
    const next = takeAddress(arrivals);
    if (accountInAddress() === namedAccount.value) route.set(next);
    else location.reload();
  };
  route.set(takeAddress(arrivals));
  namedAccount.set(accountInAddress());
  addEventListener('hashchange', read);
  // Between two accounts' entries of the history, there is no "hashchange".
  addEventListener('popstate', () => accountInAddress() !== namedAccount.value && location.reload());
}

/** The route changes before this returns, so that the next key press already meets the new page. */
export function go(address: string, how: 'pushState' | 'replaceState' = 'pushState'): void {
  history[how](null, '', `#${address}`);
  dispatchEvent(new HashChangeEvent('hashchange'));
}
