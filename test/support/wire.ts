import { once } from 'node:events';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';
import { AGENT_TOKEN } from './sandbox.js';

export const POST_HEADERS = {
  authorization: `Bearer ${AGENT_TOKEN}`,
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
};

export function httpText(line, headers, body = '') {
  const all = { host: 'localhost', 'content-length': Buffer.byteLength(body), ...headers };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${line} HTTP/1.1\r\n${lines.join('')}\r\n${body}`;
}

export const postText = (app, message, headers = {}) =>
  httpText(`POST /apps/${app}/mcp`, { ...POST_HEADERS, ...headers }, JSON.stringify(message));

/** A connection that has sent `text`, and reads nothing until it is told to. */
export async function rawClient(url, text) {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  socket.write(text);
  return socket;
}

/** All that comes until the other side closes, however it does that. */
export async function readToEnd(stream) {
  const chunks = [];
  await new Promise((resolve) =>
    stream
      .on('data', (chunk) => chunks.push(chunk))
      .on('close', resolve)
      .resume(),
  );
  return chunks.join('');
}
