import type { LOCAL } from '../../host/accounts/account.js';

interface Call {
  client: string | null;
  requester: string | null;
}

const OWNER: typeof LOCAL = 'local';

/** A single user needs no telling that they asked. */
export const requesterOf = ({ requester }: Call): string | null => (requester === OWNER ? null : requester);

/** The person comes first: the token vouches for that name, while a client chooses its own. */
export const whoAsked = (call: Call): string =>
  [requesterOf(call), call.client ?? 'An unnamed client'].filter(Boolean).join(' · ');
