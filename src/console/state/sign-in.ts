import { messageOf } from '../../sdk/errors.js';
import { send } from './api.js';
import { Cell } from './cell.js';
import { dropToken, keepToken, token } from './session.js';

export type SignIn = { state: 'idle' } | { state: 'pending' } | { state: 'refused'; reason: string };

export const signIn = new Cell<SignIn>({ state: 'idle' });

export async function takeSignInLink(code: string): Promise<void> {
  signIn.set({ state: 'pending' });
  try {
    keepToken((await send<{ token: string }>('POST', '/session', { code }, null)).token);
    signIn.set({ state: 'idle' });
  } catch (error) {
    // A browser that is signed in has no need of the link.
    signIn.set(token.value ? { state: 'idle' } : { state: 'refused', reason: messageOf(error) });
  }
}

/** The browser forgets its token even when the gateway cannot be told. */
export async function signOut(): Promise<void> {
  const leaving = token.value;
  dropToken(leaving);
  await send('DELETE', '/session', undefined, leaving).catch(() => undefined);
}
