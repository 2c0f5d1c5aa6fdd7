import fc from 'fast-check';
import { appHelp, formatAppCommand, parseAppCommand, validateAppPackage } from 'gatehouse-mcp';
import { describe, expect, test, vi } from 'vitest';
import { readPackage } from '../../src/services/market/read-package.js';
import {
  FUZZ_TIMEOUT,
  fuzz,
  INHERITED,
  jsonOf,
  mutantsOf,
  oddText,
  outcomeOf,
  typosOf,
} from '../support/fuzzing.js';
import { mailApp } from '../support/mail.js';
import { miniAppSandbox, servedProbe } from '../support/miniapp.js';
import { archiveOf, declarationOf } from '../support/packages.js';
import { fixture } from '../support/sandbox.js';
import { readConfig, SERVERS, WHOLE_CONFIG } from '../support/whole-config.js';

vi.setConfig({ testTimeout: FUZZ_TIMEOUT });

const SCHEMA = {
  type: 'object',
  properties: {
    text: { type: 'string' },
    count: { type: 'integer' },
    set: { type: 'array', uniqueItems: true },
    choice: { enum: ['1', 1, null, { a: 1 }] },
    either: { anyOf: [{ type: 'string', pattern: '^a' }, { type: 'boolean' }] },
    constructor: { type: 'string' },
    any: {},
  },
};

/** A package whose capability `echo` and whose configuration have this schema. */
function declarationWith(schema) {
  const declared = declarationOf({
    configuration: { version: 1, schema, defaults: { text: 'a', set: [{}, 1] } },
  });
  declared.app.invocation.capabilities[0].inputSchema = schema;
  return declared;
}

describe('commands', () => {
  const contract = declarationWith(SCHEMA).app.invocation;
  const json = jsonOf(['a', 'help', 'true', '"', 'a=b c']);
  const values = {
    text: oddText,
    count: fc.integer(),
    set: fc.array(json, { maxLength: 3 }),
    choice: fc.oneof(fc.constantFrom('1', 1, null), json),
    either: fc.constantFrom('a b', true),
    constructor: oddText,
    any: json,
    valueOf: json,
  };
  const parameters = fc
    .subarray(Object.keys(values), { maxLength: 3 })
    .chain((keys) =>
      fc.tuple(...keys.map((key) => values[key].map((value) => [key, value]))).map(Object.fromEntries),
    );

  async function expectRoundTrip(given) {
    const { value: command } = await outcomeOf(() => formatAppCommand(contract, 'echo', given));
    if (command)
      expect(JSON.stringify(parseAppCommand(contract, command).values)).toBe(JSON.stringify(given));
    return command !== undefined;
  }

  test('what can be written is read back the same', () =>
    fuzz(parameters, expectRoundTrip, { leastShare: 0.5, runs: 2 }));

  test('any text is a command, help, natural language or a coded error', () => {
    const pairOf = ([key, value]) => `${key}=${JSON.stringify(value)}`;
    const sound = parameters.map((given) => ['echo', ...Object.entries(given).map(pairOf)].join(' '));
    const pieces = [...'"\\=[]{} \n\u00a0-', ' help', '帮助', ' __proto__=1', '1e999', '['.repeat(4000)];
    async function accepts(text) {
      const { value } = await outcomeOf(() => parseAppCommand(contract, text));
      return value?.kind === 'command' && expectRoundTrip(value.values);
    }
    return fuzz(typosOf(sound, pieces), accepts, { leastShare: 0.05, runs: 2 });
  });

  test('a schema that refers to itself without end gives a coded error', async () => {
    const endless = declarationWith({ ...SCHEMA, $ref: '#' }).app.invocation;
    expect((await outcomeOf(() => parseAppCommand(endless, 'echo'))).error.message).toMatch(
      /refers to itself/,
    );
  });
});

describe('the config file', () => {
  const variable = fc
    .tuple(
      fc.constantFrom('${', '${env:', '$${', '${input:'),
      fc.constantFrom(...INHERITED, 'PATH', 'UNSET', '/'),
      fc.constantFrom('}', ':-x}', ':-}', ':-', ''),
    )
    .map((parts) => parts.join(''));
  const text = fc.oneof(variable, oddText, fc.constantFrom('http://127.0.0.1/%', 'https://[', '"a b', '~/'));
  const KEYS = ['command', 'url', 'args', 'env', 'headers', 'disabled', 'shared', 'cwd', 'a/b', 'allow'];
  const namesIn = ({ mcpServers, rateLimit, oidc }) =>
    [mcpServers, rateLimit?.accounts, oidc?.approvers].map((record) => Object.keys(record ?? {}));

  async function accepts(source) {
    const { value, error } = await outcomeOf(() => readConfig(source));
    if (error)
      expect([error.code, error.message]).toEqual([
        'INVALID_CONFIGURATION',
        expect.stringMatching(/\.json:\d+: |"store"/),
      ]);
    else expect(namesIn(value.config)).toEqual(namesIn(value.written));
    return !error;
  }

  test('any values are read whole, or refused with their line', () =>
    fuzz(mutantsOf(WHOLE_CONFIG, KEYS, text).map(JSON.stringify), accepts, { leastShare: 0.1 }));

  test('so are any mcpServers entries', () => {
    const sources = mutantsOf(SERVERS, KEYS, text).map((mcpServers) => JSON.stringify({ mcpServers }));
    return fuzz(sources, accepts, { leastShare: 0.2 });
  });

  test('so is any text', () => {
    const pieces = [...'"\\,:{}[] \r\n\t\ufeff', '//', '/*', '/* c */', '\\u', '1e999', '['.repeat(20_000)];
    return fuzz(typosOf(fc.constant(JSON.stringify(WHOLE_CONFIG, null, 8)), pieces), accepts, {
      leastShare: 0.05,
    });
  });

  const withArgument = (argument) =>
    JSON.stringify({ mcpServers: { a: { command: 'a', args: [argument] } } });
  test.for([
    ['a Markdown fence', '```json\n{}\n```', /:1: .*Markdown fence/],
    ['a bare word', '{\n"retentionDays": NaN}', /:2: .*in double quotes/],
    ['deep nesting', `{"apps":${'['.repeat(20_000)}`, /nested more than 64 levels/],
    [
      'a claim that would be dropped, and so admit everyone',
      '{"oidc":{"issuer":"i","clientId":"c","approvers":{"__proto__":"x"}}}',
      /oidc\.approvers\.__proto__: .*Rename/,
    ],
    ['a variable that every object inherits', withArgument('${constructor}'), /constructor is not set/],
    ['a megabyte of unclosed defaults', withArgument('${A:-'.repeat(200_000)), /lacks its closing/],
    ['a megabyte of unclosed prompts', withArgument('${input:'.repeat(125_000)), /only VS Code/],
  ])('refuses %s', async ([, source, message]) => {
    expect((await outcomeOf(() => readConfig(source))).error?.message).toMatch(message);
  });
});

describe('packages', () => {
  const declared = declarationWith(SCHEMA);
  const KEYWORDS = [
    '$ref',
    '$id',
    '$schema',
    '$defs',
    '$anchor',
    '#',
    'type',
    'pattern',
    'required',
    'enum',
    'description',
    'object',
  ];

  test('damaged bytes give the same package, or a coded error', async () => {
    const archive = archiveOf(declared);
    const sound = await readPackage(archive);
    const patch = fc.tuple(
      fc.noBias(fc.nat(archive.length - 1)),
      fc.oneof(fc.nat(255), fc.constantFrom(0, 255)),
      fc.constantFrom(1, 1, 2, 4),
    );
    const length = fc.oneof({ weight: 9, arbitrary: fc.constant(archive.length) }, fc.nat(archive.length));
    async function accepts([patches, kept]) {
      const damaged = Buffer.from(archive);
      for (const [at, byte, width] of patches) damaged.fill(byte, at, Math.min(at + width, damaged.length));
      const { value, error } = await outcomeOf(() => readPackage(damaged.subarray(0, kept)));
      if (error) expect(error.code).toBe('INVALID_PACKAGE');
      else expect([value.declared, ...value.files]).toEqual([sound.declared, ...sound.files]);
      return !error;
    }
    await fuzz(fc.tuple(fc.array(patch, { minLength: 1, maxLength: 2 }), length), accepts, {
      leastShare: 0.05,
    });
  });

  async function accepts(mutant) {
    const { error } = await outcomeOf(() => validateAppPackage(mutant));
    if (error) return false;
    const { invocation } = (await readPackage(archiveOf(mutant))).declared.app;
    for (const { id } of invocation.capabilities) {
      expect(appHelp(invocation, id).text).toContain(id);
      await outcomeOf(() => parseAppCommand(invocation, `${id} text=a set=[1,{}] any={"a":1} either=b`));
    }
    return true;
  }

  test('any declaration is refused with a code, or can be used', () =>
    fuzz(mutantsOf(declared, ['migrate', 'fields', 'uiEntry', 'packageDependencies']), accepts, {
      leastShare: 0.1,
      runs: 0.5,
    }));

  test('an object where text was expected is shown as JSON', async () => {
    const odd = { toString: 1 };
    const { app } = declarationWith({ type: 'object', properties: { text: { enum: [odd, null, 'a'] } } });
    expect(appHelp(app.invocation, 'echo').text).toContain('text ({"toString":1} | null | a, optional)');
    for (const change of [{ version: odd }, { capabilities: [{ id: odd }] }]) {
      const mutant = { ...declared, app: { ...app, invocation: { ...app.invocation, ...change } } };
      expect((await outcomeOf(() => validateAppPackage(mutant))).error.message).toContain('{"toString":1}');
    }
  });

  test('many references to one large part of a schema do not multiply', async () => {
    const many = (schema) => Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`k${at}`, schema]));
    const $defs = { part: { properties: many({ type: 'string' }) } };
    const schema = { type: 'object', $defs, properties: { text: {}, ...many({ $ref: '#/$defs/part' }) } };
    expect((await outcomeOf(() => validateAppPackage(declarationWith(schema)))).error).toBeUndefined();
  });

  test('any schema is refused or can be used, and none spoils the next package', async () => {
    await fuzz(mutantsOf(SCHEMA, KEYWORDS).map(declarationWith), accepts, { leastShare: 0.2, runs: 0.3 });
    expect(await accepts(declarationWith(structuredClone(SCHEMA)))).toBe(true);
  });
});

/** Runs in the Mini App: writes lines straight to the channel, and gives the answers to the requests with these ids. */
async function exchange({ state, input: { lines, ids } }) {
  const { createInterface } = await import('node:readline');
  state.channel ??= process._getActiveHandles().find((handle) => handle._handle?.fd === 3);
  state.answers ??= createInterface({ input: state.channel });
  const answers = new Map();
  await new Promise((resolve) => {
    state.answers.removeAllListeners('line').on('line', (line) => {
      const [, type, id] = /^\{"type":"(result|error)","id":(\d+)/.exec(line) ?? [];
      if (type) answers.set(Number(id), type === 'result' ? type : /"code":"(\w+)"/.exec(line)?.[1]);
      if (ids.every((wanted) => answers.has(wanted))) resolve();
    });
    state.channel.write(`${lines.join('\n')}\n`);
  });
  return ids.map((id) => answers.get(id));
}

test('whatever a Mini App sends on its channel, requests are answered and the gateway carries on', async () => {
  const box = miniAppSandbox(
    {
      toolAccess: ['call'],
      hostConnectorAccess: { providers: ['notion'] },
      agentAccess: ['session.run', 'session.read'],
    },
    {
      apps: [mailApp(), fixture('witness.ts')],
      agents: { scripted: { command: process.execPath, args: [fixture('acp-agent.mjs')] } },
    },
  );
  const probe = await servedProbe(box);
  const witness = await probe.server.connect('witness');
  const before = await witness.invoke('look');
  await probe.grant({ 'agent:session.read': true });
  const { tools } = await probe.value(({ context }) => context.tool.list());
  const echo = tools.find(({ tool }) => tool === 'echo').name;
  const SOUND = [
    ['tool.list', {}],
    ['tool.call', { name: echo, input: { value: { a: [1] } } }],
    ['tool.request', { names: [echo] }],
    ['connector.list', {}],
    ['connector.call', { toolRef: 'ref', input: {} }],
    ['agent.run', { input: { text: 'Hello', sessionId: 'none' }, listens: true }],
    ['agent.reply', { input: { sessionId: 'none', requestId: 'none', decision: 'deny' } }],
    ['agent.sessions', {}],
    ['agent.session', { input: { sessionId: 'none' } }],
    ['constructor', {}],
  ];
  const deep = `${'['.repeat(50_000)}${']'.repeat(50_000)}`;
  const request = fc.oneof(
    ...SOUND.map(([method, params]) =>
      fc.tuple(fc.constant(method), mutantsOf(params, ['input', 'name', 'DEEP'])),
    ),
  );
  const frame = fc.oneof(
    ...[
      { type: 'request', id: -1, method: 'tool.list', params: {} },
      { type: 'cancel', id: -1 },
      { type: 'log', level: 'info', message: 'Hello', keys: ['a'] },
      { type: 'failed', reason: 'None' },
    ].map((sound) => mutantsOf(sound, ['started', 'locked', 'DEEP']).map(JSON.stringify)),
  );
  const noise = fc.oneof(frame, typosOf(frame, [...'"{}\n\r\0', 'x'.repeat(300_000)]), oddText);
  const batch = fc.tuple(
    fc.array(request, { minLength: 8, maxLength: 8 }),
    fc.array(noise, { maxLength: 8 }),
  );
  let lastId = 1000;
  async function accepts([requests, noises]) {
    const ids = requests.map(() => ++lastId);
    const framed = requests.map(([method, params], at) =>
      JSON.stringify({ type: 'request', id: ids[at], method, params }),
    );
    const lines = [...noises, ...framed].map((line) =>
      line.replace(/(?<=[:[,])"DEEP"(?!:)/, deep).toWellFormed(),
    );
    const answers = await probe.value(exchange, { lines, ids });
    // An error that the gateway did not foresee would read as an unknown outcome.
    for (const answer of answers) expect(answer).toMatch(/^(?:result|(?!.*OUTCOME_UNKNOWN)[A-Z_]+)$/);
    return answers.map((answer) => answer === 'result');
  }
  await fuzz(batch, accepts, { leastShare: 0.2, runs: 0.1 });
  expect(await witness.invoke('look')).toEqual({ ...before, status: 'success' });
  expect(await probe.call(echo, { value: 1 })).toMatchObject({ value: { isError: false } });
  expect(probe.server.output.stderr).not.toMatch(/TypeError|RangeError|unhandled/i);
});
