import { codeOf, messageOf } from '../../sdk/index.js';
import type { SessionView } from '../../server/index.js';
import { namedAccount } from './account.js';
import { get } from './api.js';
import { Cell } from './cell.js';
import { live, stopEvents } from './live.js';
import { token } from './session.js';

export type Member =
  { state: 'unknown' } | { state: 'known'; session: SessionView } | { state: 'barred'; reason: string };

/** Who is signed in, and whether they may see this tab's account. */
export const member = new Cell<Member>({ state: 'unknown' });

async function ask(): Promise<Member> {
  try {
    return { state: 'known', session: await get<SessionView>('/session') };
  } catch (error) {
    const isBarred = namedAccount.value && ['FORBIDDEN', 'NOT_FOUND'].includes(codeOf(error) ?? '');
    return isBarred ? { state: 'barred', reason: messageOf(error) } : { state: 'unknown' };
  }
}

export function followMember(): void {
  async function learn(): Promise<void> {
    const asking = token.value;
    if (!asking) return;
    const answer = await ask();
    if (asking !== token.value || answer.state === 'unknown') return;
    member.set(answer);
    if (answer.state === 'barred') stopEvents();
  }
  token.watch(() => {
    member.set({ state: 'unknown' });
    learn();
  });
  // The gateway may have been away at the first try.
  live.watch(({ connection }) => connection === 'online' && member.value.state === 'unknown' && learn());
  learn();
}
