import fc from 'fast-check';
import { MODERN_HEADERS, MODERN_META, toolCall } from './raw.js';

// Requests that are a few edits away from a valid `tools/call`.

const reserved = (name) => `io.modelcontextprotocol/${name}`;
const POISON = ['__proto__', 'constructor', 'prototype', 'toString', 'hasOwnProperty', 'then', 'toJSON'];
const META_KEYS = [
  ...[
    'protocolVersion',
    'clientCapabilities',
    'clientInfo',
    'serverInfo',
    'logLevel',
    'related-task',
    'subscriptionId',
    'other',
  ].map(reserved),
  ...['progressToken', 'traceparent', 'tracestate', 'baggage', 'example.com/key'],
];
const KEYS_AT = {
  '': ['jsonrpc', 'id', 'method', 'result', 'error'],
  params: ['name', 'arguments', '_meta', 'task', 'requestState', 'inputResponses'],
  'params _meta': META_KEYS,
  [`params _meta ${reserved('clientCapabilities')}`]: [
    'elicitation',
    'sampling',
    'roots',
    'extensions',
    'experimental',
  ],
  [`params _meta ${reserved('clientInfo')}`]: ['name', 'version', 'icons'],
  'params arguments': ['app', 'id', 'parameters', 'query', 'cursor'],
  'params arguments parameters': ['value', '', '0'],
};
const VERSIONS = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', '2026-07-28', '2099-01-01', ''];
const HEADER_VALUES = {
  accept: [
    'application/json',
    'text/event-stream',
    '*/*',
    'text/event-stream;q=0, application/json',
    'APPLICATION/JSON, TEXT/EVENT-STREAM',
    'xapplication/jsonx,text/event-streams',
  ],
  'content-type': [
    'application/json; charset=utf-8',
    'application/json;charset=latin1',
    'Application/JSON',
    'text/plain; a=application/json',
    'application/json;',
    ['application/json', 'text/plain'],
  ],
  'mcp-protocol-version': [...VERSIONS, ['2025-06-18', '2026-07-28']],
  'mcp-method': ['tools/call', 'tools/list', 'TOOLS/CALL'],
  'mcp-name': ['invoke_capability', 'get_capabilities', `=?base64?${btoa('invoke_capability')}?=`],
  'mcp-session-id': ['abc'],
  'mcp-param-id': ['echo'],
  'last-event-id': ['1'],
  'content-encoding': ['gzip'],
  'user-agent': ['console', 'caf\xe9'],
  traceparent: [`00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`],
};
/** Numbers that JSON.stringify cannot write. They travel as marked strings until the body is text. */
const LITERALS = ['-0', '1e400', '1.0', '9007199254740993', '1e-400'].map((text) => `literal:${text}`);

const oneOf = (values) => fc.constantFrom(...values);

const poisoned = fc
  .array(oneOf(POISON), { minLength: 1, maxLength: 3 })
  .map((keys) => keys.reduce((inner, key) => ({ [key]: inner }), { polluted: true }));

const value = fc.oneof(
  oneOf([undefined, null, true, 0, -1, 1.5, 2 ** 53, '', '\ud800', '\0', [], {}, ...LITERALS]),
  oneOf([...VERSIONS, 'debug', 'echo', 'probe', 'get_capabilities', 'gatehouse.tasks', ...POISON]),
  oneOf([{ form: {} }, { url: {} }, { name: 'fuzz', version: '1' }, { taskId: 'a' }, { ttl: 1 }]),
  poisoned,
  poisoned.map((object) => JSON.stringify(object)),
  fc.integer({ min: 58, max: 68 }).map((levels) => JSON.parse('['.repeat(levels) + ']'.repeat(levels))),
  fc.jsonValue({ maxDepth: 2 }),
);

const bodyEdit = oneOf([...Object.keys(KEYS_AT), 'params _meta', 'params _meta']).chain((at) =>
  fc.record({
    at: fc.constant(at),
    key: fc.oneof({ arbitrary: oneOf(KEYS_AT[at]), weight: 3 }, oneOf(POISON)),
    value,
  }),
);

const headerEdit = oneOf(Object.keys(HEADER_VALUES)).chain((name) =>
  fc.tuple(
    fc.constant(name),
    fc.oneof({ arbitrary: oneOf([undefined, ...HEADER_VALUES[name]]), weight: 4 }, fc.string()),
  ),
);

const byteEdit = fc.record({ at: fc.nat(), drop: fc.nat(2), bytes: fc.uint8Array({ maxLength: 2 }) });

const rarely = (arbitrary, weight) =>
  fc.oneof({ arbitrary: fc.constant([]), weight }, fc.array(arbitrary, { minLength: 1, maxLength: 2 }));

/** Defines rather than assigns, so that `__proto__` becomes a key like any other. */
function edit(message, { at, key, value }) {
  const define = (target, name, given) =>
    Object.defineProperty(target, name, { value: given, enumerable: true, configurable: true });
  let target = message;
  for (const step of at.split(' ').filter(Boolean)) {
    if (typeof target[step] !== 'object' || target[step] === null) define(target, step, {});
    target = target[step];
  }
  define(target, key, structuredClone(value));
}

function build({ modern, hub, bodyEdits, headerEdits, byteEdits }) {
  const input = { ...(hub && { app: 'probe' }), id: 'echo', parameters: { value: 1 } };
  const message = toolCall(input, 1, modern ? structuredClone(MODERN_META) : undefined);
  for (const one of bodyEdits) edit(message, one);
  let body = Buffer.from(JSON.stringify(message).replace(/"literal:([^"]+)"/g, '$1'));
  for (const { at, drop, bytes } of byteEdits) {
    const from = at % body.length;
    body = Buffer.concat([body.subarray(0, from), bytes, body.subarray(from + drop)]);
  }
  return {
    modern,
    path: hub ? '/mcp' : '/apps/probe/mcp',
    headers: { ...(modern && MODERN_HEADERS), ...Object.fromEntries(headerEdits) },
    body: body.toString('latin1'),
  };
}

/** `body` holds one byte a character. A header that is `undefined` is left out. */
export const nearCall = fc
  .record({
    modern: fc.boolean(),
    hub: fc.boolean(),
    bodyEdits: fc.array(bodyEdit, { maxLength: 3 }),
    headerEdits: rarely(headerEdit, 2),
    byteEdits: rarely(byteEdit, 9),
  })
  .map(build);
