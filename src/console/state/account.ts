import { signal } from '@preact/signals';

/**
 * The account that this tab's address names, as in `/?account=ada#/tasks`, so that links and new tabs keep it.
 * It is set once. Another account loads the page anew, and so no cache or request under way can cross over.
 */
export const namedAccount = signal<string | undefined>(undefined);

/** The gateway's reason, if the person who is signed in may not see that account. */
export const accountRefusal = signal<string | undefined>(undefined);

export const addressOfAccount = (account: string): string => `/?${new URLSearchParams({ account })}`;

export function accountInAddress(): string | undefined {
  const name = new URLSearchParams(location.search).get('account');
  // What a header cannot hold names no account, as the gateway will say.
  return name?.replace(/[^!-~]/gu, encodeURIComponent) || undefined;
}
