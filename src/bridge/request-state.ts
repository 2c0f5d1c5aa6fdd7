import { sha256 } from '../platform/index.js';

// The checksum needs no key, since a state opens only the call that is parked under it. It tells a changed
// state, which is the client's error, from one whose question has closed.

export function withChecksum(state: string): string {
  return `${state}~${sha256(state)}`;
}

export function withoutChecksum(sent: string): string {
  return sent.replace(/~.*/s, '');
}

/** The SDK answers a throw with "Invalid params". */
export function verifyState(sent: string): void {
  if (withChecksum(withoutChecksum(sent)) !== sent) throw new Error('The requestState was changed.');
}
