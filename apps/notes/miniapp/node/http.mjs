import { fieldsOf } from './note.mjs';
import { Refusal } from './refusal.mjs';

/** @import { IncomingMessage, ServerResponse } from 'node:http' */

const LARGEST_BODY = 1024 * 1024; // the longest note fits, even if all of it is escaped

const HEADERS = {
  'content-security-policy': "default-src 'self'; base-uri 'none'; form-action 'none'",
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/** @param {IncomingMessage} request */
export async function readJson(request) {
  /** @type {Buffer[]} */
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= LARGEST_BODY) chunks.push(chunk);
  }
  if (size > LARGEST_BODY) throw new Refusal(413, 'A request is 1 MiB at most.');
  try {
    return fieldsOf(JSON.parse(Buffer.concat(chunks).toString()));
  } catch {
    throw new Refusal(400, 'The request is not JSON.');
  }
}

/**
 * @param {ServerResponse} response
 * @param {number} status
 * @param {{ type: string, bytes: string | Uint8Array }} body
 */
export function send(response, status, { type, bytes }) {
  response.writeHead(status, { ...HEADERS, 'content-type': type }).end(bytes);
}

/**
 * @param {ServerResponse} response
 * @param {number} status
 * @param {object} value
 */
export function sendJson(response, status, value) {
  send(response, status, { type: 'application/json', bytes: JSON.stringify(value) });
}
