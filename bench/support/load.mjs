import assert from 'node:assert/strict';
import { openLine } from './line.mjs';
import { median, timeEach } from './timing.mjs';

export const OLDER = '2025-06-18';
export const NEWER = '2026-07-28';

const CLIENT = { name: 'bench', version: '1.0.0' };
const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': NEWER,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': CLIENT,
};

let lastId = 0;

/** A client on one connection. A `front` has `port`, `path`, `headers`, `tool` and `input(text)`. Each echo is checked. */
export async function clientOf(front, version) {
  const line = await openLine(front.port, front.path);
  let headers = front.headers;
  if (version === OLDER) {
    const params = { protocolVersion: version, capabilities: {}, clientInfo: CLIENT };
    const { head } = await line.post(headers, { id: 0, method: 'initialize', params });
    headers += /^mcp-session-id: .*\r\n/im.exec(`${head}\r\n`)?.[0] ?? '';
    await line.post(headers, { method: 'notifications/initialized' });
  } else headers += `mcp-method: tools/call\r\nmcp-name: ${front.tool}\r\n`;
  headers += `mcp-protocol-version: ${version}\r\n`;
  const _meta = version === NEWER ? ENVELOPE : undefined;
  return {
    async close() {
      if (headers.includes('mcp-session-id')) await line.post(headers, {}, 'DELETE');
      line.close();
    },
    async echo() {
      const id = ++lastId;
      const text = `call ${id}`;
      const { body } = await line.post(headers, {
        id,
        method: 'tools/call',
        params: { name: front.tool, arguments: front.input(text), _meta },
      });
      const reply = JSON.parse(body.startsWith('{') ? body : /^data: (\{.*)$/m.exec(body)?.[1]);
      if (reply.id !== id || reply.result?.content[0].text !== text)
        assert.fail(`A wrong reply to "${text}": ${body}`);
    },
  };
}

export async function callsPerSecond(front, version, calls) {
  const clients = await Promise.all(Array.from({ length: 32 }, () => clientOf(front, version)));
  let left = calls;
  const start = performance.now();
  await Promise.all(
    clients.map(async ({ echo }) => {
      while (left-- > 0) await echo();
    }),
  );
  await front.settle?.();
  const rate = (calls * 1000) / (performance.now() - start);
  await Promise.all(clients.map(({ close }) => close()));
  return rate;
}

export async function medianLatency(front, version, calls) {
  const { echo, close } = await clientOf(front, version);
  const times = await timeEach(calls, echo);
  await Promise.all([close(), front.settle?.()]);
  return median(times);
}
