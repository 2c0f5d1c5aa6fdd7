import { hash } from 'node:crypto';
import canonicalize from 'canonicalize';
import { writeExactly } from '../sdk/index.js';

export function sha256(content: string | Uint8Array): string {
  return hash('sha256', content);
}

/**
 * SHA-256 of a value's canonical JSON (RFC 8785): the order of keys does not count, all else does.
 * The RFC would round an `ExactNumber`, so that one counts as it was written.
 *
 * @example
 * digestOf({ a: 1, b: 2 }) === digestOf({ b: 2, a: 1 });
 */
export function digestOf(value: object): string {
  return sha256(writeExactly(() => String(canonicalize(value))));
}
