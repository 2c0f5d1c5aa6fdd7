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

export function followAddress(onSignInLink: (code: string) => void): void {
  const read = (): void => {
    const [, address = '', search] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
    const { signin, ...query } = Object.fromEntries(new URLSearchParams(search));
    if (signin !== undefined) {
      history.replaceState(null, '', `#${withQuery(address, query)}`);
      onSignInLink(signin);
    }
    const [, section = '', id] = address.split('/');
    route.set({ section, id: id ? decoded(id) : undefined, query });
  };
  addEventListener('hashchange', read);
  read();
}

/** The route changes before this returns, so that the next key press already meets the new page. */
export function go(address: string, how: 'pushState' | 'replaceState' = 'pushState'): void {
  history[how](null, '', `#${address}`);
  dispatchEvent(new HashChangeEvent('hashchange'));
}
