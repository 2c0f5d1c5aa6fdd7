/** @import { Snapshot } from '../node/feed.mjs' */
/** @import { Note } from '../node/note.mjs' */

const RETRY_MS = 2000;

export class Conflict extends Error {}

/**
 * @template [T=Note]
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function call(method, path, body) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch((cause) => {
    throw new Error('Notes did not answer. Check that it is running.', { cause });
  });
  if (response.ok) return response.json();
  // The host's own refusals are plain text.
  const isJson = response.headers.get('content-type') === 'application/json';
  const message = isJson ? (await response.json()).message : await response.text();
  throw response.status === 409 ? new Conflict(message) : new Error(message);
}

/**
 * @param {(snapshot: Snapshot) => void} onSnapshot
 * @param {() => void} onLost
 */
export function follow(onSnapshot, onLost) {
  const events = new EventSource('events');
  events.onmessage = ({ data }) => onSnapshot(JSON.parse(data));
  // By itself it would give up for good at the first refusal, such as one during a restart.
  events.onerror = () => {
    events.close();
    onLost();
    setTimeout(() => follow(onSnapshot, onLost), RETRY_MS);
  };
}
