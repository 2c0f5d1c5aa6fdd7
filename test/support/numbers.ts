import { createInterface } from 'node:readline';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { rawServer } from '../fixtures/raw-server.mjs';
import { MODERN_META } from './raw.js';
import { APPROVER_TOKEN, fixture } from './sandbox.js';
import { listening } from './upstreams.js';
import { POST_HEADERS } from './wire.js';

export const ID = '1234567890123456789';
export const AMOUNT = '99999999999999.99';

/** Parses JSON with each number as `{ $number }`, in one spelling for each value. It shares no code with the product. */
export const readExactly = (json) =>
  JSON.parse(
    json.replace(
      /"(?:[^"\\]|\\.)*"|(-?\d+)(?:\.(\d+))?(?:e([+-]?\d+))?/gi,
      (token, whole, fraction = '', power = 0) => {
        if (whole === undefined) return token;
        let [digits, exponent] = [BigInt(whole + fraction), BigInt(power) - BigInt(fraction.length)];
        for (; digits !== 0n && digits % 10n === 0n; exponent++) digits /= 10n;
        return `{"$number":"${digits}e${digits === 0n ? 0 : exponent}"}`;
      },
    ),
  );

export const numberText = fc.oneof(
  fc.constantFrom(ID, AMOUNT, '6.022e23', '9007199254740993', '1e400', '-1E-400', '4.9e-324', '1.0', '0e999'),
  fc.bigInt(-(2n ** 64n), 2n ** 64n).map(String),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.stringMatching(/^-?(0|[1-9]\d{0,25})(\.\d{1,25})?([eE][+-]?\d{1,3})?$/, { size: 'medium' }),
);

const stringText = fc
  .oneof(
    fc.string({ unit: 'grapheme' }),
    numberText,
    numberText.map((number) => `\\":${number},"\\`),
    numberText.map((number) => `1-2-3-4:${number}`),
  )
  .map((text) => JSON.stringify(text));

/** JSON text with numbers of every kind, and with strings and objects that look like them. */
export const jsonText = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    { arbitrary: numberText, weight: 3 },
    stringText,
    numberText.map((number) => `{"text":"${number}"}`),
    fc.array(tie('value'), { maxLength: 4 }).map((items) => `[${items.join(', ')}]`),
    fc.tuple(stringText, tie('value')).map(([key, value]) => `{${key}: ${value}}`),
  ),
})).value;

/** The raw server over HTTP. An event stream comes in small pieces, which end inside numbers and characters. */
async function rawHttp(isModern, framing) {
  const respond = rawServer(isModern);
  let events = null;
  const { url } = await listening(async (request, response) => {
    const openStream = () => response.writeHead(200, { 'content-type': 'text/event-stream' });
    const address = `/messages?session=${ID}`;
    if (request.method === 'GET' && framing === 'sse') {
      events = openStream();
      return events.write(`event: endpoint\ndata: ${address}\n\n`);
    }
    if (request.method !== 'POST' || (framing === 'sse' && request.url !== address))
      return response.writeHead(405).end();
    const [message] = respond(Buffer.concat(await request.toArray()).toString());
    if (!message || framing === 'sse') response.writeHead(202).end();
    if (!message) return;
    if (framing === 'json')
      return response.writeHead(200, { 'content-type': 'application/json' }).end(message);
    const stream = events ?? openStream();
    const event = Buffer.from(`id: ${ID}\r\ndata: ${message.replace(',', ',\r\ndata: ')}\r\n\r\n`);
    for (let at = 0; at < event.length; at += 61)
      await setImmediate(stream.write(event.subarray(at, at + 61)));
    if (!events) stream.end();
  });
  return { url, ...(framing === 'sse' && { type: 'sse' }) };
}

export const rawStdio = (generation = 'older') => ({
  command: process.execPath,
  args: [fixture('raw-server.mjs'), 'stdio', generation],
});

/** A config with the raw server on each transport and in each generation. Only its tool `gated` asks. */
export async function rawServers() {
  const mcpServers = {
    'stdio-older': rawStdio(),
    'stdio-modern': rawStdio('modern'),
    'json-older': await rawHttp(false, 'json'),
    'json-modern': await rawHttp(true, 'json'),
    'stream-older': await rawHttp(false, 'stream'),
    'stream-modern': await rawHttp(true, 'stream'),
    'sse-older': await rawHttp(false, 'sse'),
  };
  const rules = Object.keys(mcpServers).flatMap((app) => [
    [`${app}/allowed`, 'allow'],
    [`${app}/ask`, 'allow'],
  ]);
  return { apps: [], mcpServers, rules: Object.fromEntries(rules) };
}

function overStdio(box, app, onRequest) {
  const { child, type } = box.start('stdio', ...(app ? [app] : []));
  const waiting = new Map();
  createInterface({ input: child.stdout }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    if (!method) waiting.get(id)(line);
    else if (id !== undefined)
      type(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${onRequest(params)}}`);
  });
  return (text) =>
    new Promise((resolve) => {
      waiting.set(JSON.parse(text).id, resolve);
      type(text);
    });
}

function overHttp(url, isModern) {
  return async (body) => {
    const { method, params } = JSON.parse(body);
    const name = params.name ?? params.uri;
    const modern = {
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': method,
      ...(name && { 'mcp-name': name }),
    };
    const headers = { ...POST_HEADERS, ...(isModern && modern) };
    const text = await (await fetch(url, { method: 'POST', headers, body })).text();
    return text.startsWith('{') ? text : [...text.matchAll(/^data: (.+)$/gm)].at(-1)[1];
  };
}

/** A client that writes and reads JSON text itself: over HTTP if it has a `url`, and else over stdio. */
export async function rawAgent({ box, url, app, generation, capabilities = {}, onRequest }) {
  const isModern = generation === 'modern';
  const exchange = url
    ? overHttp(`${url}${app ? `/apps/${app}` : ''}/mcp`, isModern)
    : overStdio(box, app, onRequest);
  const meta = isModern ? { ...MODERN_META, 'io.modelcontextprotocol/clientCapabilities': capabilities } : {};
  let id = 0;
  async function request(method, ...fields) {
    const params = [...fields, `"_meta":${JSON.stringify(meta)}`];
    const text = await exchange(`{"jsonrpc":"2.0","id":${++id},"method":"${method}","params":{${params}}}`);
    return readExactly(text).result ?? Promise.reject(new Error(text));
  }
  if (!isModern)
    await request(
      'initialize',
      `"protocolVersion":"2025-06-18","capabilities":${JSON.stringify(capabilities)},"clientInfo":{"name":"raw","version":"1"}`,
    );
  const invoke = (target, capability, parameters, ...fields) =>
    request(
      'tools/call',
      `"name":"invoke_capability","arguments":{"app":"${target}","id":"${capability}","parameters":${parameters}}`,
      ...fields,
    );
  return { request, invoke };
}

/** The message that reached the raw server, from a result of one of its tools. */
export const arrived = ({ content }) => readExactly(Buffer.from(content.at(-1).text, 'base64').toString());

export async function readApi(url, path, body) {
  const headers = { authorization: `Bearer ${APPROVER_TOKEN}` };
  return readExactly(
    await (await fetch(`${url}/api${path}`, { method: body ? 'POST' : 'GET', headers, body })).text(),
  );
}
