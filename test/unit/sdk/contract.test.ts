import fc from 'fast-check';
import {
  AppCatalog,
  appHelp,
  appTaskSchema,
  formatAppCommand,
  parseAppCommand,
  validateAppSchema,
  validateAppValue,
} from 'gatehouse-mcp';
import { digestOf } from 'gatehouse-mcp/host';
import { describe, expect, test } from 'vitest';
import { capability, registrationOf, thrownBy } from '../../support/contract.js';

const greet = capability(
  'greet',
  { name: { type: 'string', minLength: 1, maxLength: 40 } },
  { name: '问候', aliases: ['hello'] },
);
const contractOf = (...capabilities) => registrationOf(capabilities).invocation;

describe('the catalog', () => {
  const broken = (change) => {
    const app = registrationOf([structuredClone(greet), capability('other')]);
    change(app, app.invocation.capabilities[1]);
    return app;
  };

  test.for(
    [
      ['a version that is not semver', (app) => (app.manifest.version = '1'), 'INVALID_APP'],
      ['an id that is a path', (app) => (app.manifest.id = '../x'), 'INVALID_APP'],
      ['another id in the contract', (app) => (app.invocation.appId = 'x'), 'INVALID_APP'],
      ['another version in the contract', (app) => (app.invocation.version = '0.2.0'), 'INVALID_APP'],
      ['another UI entry', (app) => (app.invocation.uiEntry = 'x'), 'INVALID_APP'],
      ['no capability', (app) => (app.invocation.capabilities = []), 'INVALID_APP'],
      ['a range without 0.0.3', (app) => (app.manifest.sdkRange = '>=0.1.0'), 'INCOMPATIBLE_APP'],
      ['contract version 2', (app) => (app.invocation.contractVersion = 2), 'INCOMPATIBLE_APP'],
      ['an alias used twice', (_, other) => (other.aliases = ['hello']), 'INVALID_CAPABILITY'],
      ['an alias that hides help', (_, other) => (other.aliases = ['help']), 'INVALID_CAPABILITY'],
      ['a reserved id', (_, other) => (other.id = 'gatehouse.task'), 'INVALID_CAPABILITY'],
      ['a missing gate flag', (_, other) => delete other.requiresConfirmation, 'INVALID_CAPABILITY'],
      [
        'a schema with no properties',
        (_, other) => delete other.inputSchema.properties,
        'INVALID_CAPABILITY',
      ],
      [
        'defaults that break their schema',
        (app) => (app.configuration = { version: 1, schema: greet.inputSchema, defaults: {} }),
        'INVALID_CONFIGURATION',
      ],
    ].map(([name, change, code]) => ({ name, change, code })),
  )('refuses $name', ({ change, code }) => {
    expect(thrownBy(() => new AppCatalog([broken(change)])).code).toBe(code);
  });

  test('holds each id once, until it is removed', () => {
    const app = broken(({ manifest }) => Object.assign(manifest, { sdkRange: '0.0.3' }));
    const catalog = new AppCatalog([app]);
    expect(thrownBy(() => catalog.add(app)).code).toBe('INVALID_APP');
    catalog.remove('demo');
    expect(thrownBy(() => catalog.get('demo')).code).toBe('UNKNOWN_APP');
  });
});

describe('schemas', () => {
  test('an invalid schema is refused', () => {
    expect(
      thrownBy(() => validateAppSchema({ type: 'object', properties: { a: { minLength: -1 } } })).code,
    ).toBe('INVALID_CAPABILITY');
  });

  test('a diagnostic names path and constraint, never the value', () => {
    const error = thrownBy(() =>
      validateAppValue(greet.inputSchema, { name: 'secret'.repeat(9), extra: 'secret' }),
    );
    expect(error.diagnostic.issues).toEqual([
      { path: '/extra', constraint: 'additionalProperties' },
      { path: '/name', constraint: 'maxLength', limit: 40 },
    ]);
    expect(error.message + JSON.stringify(error)).not.toContain('secret');
  });

  test('two schemas may share an $id, in any draft', () => {
    const schemaOf = (type, $schema) => ({
      $id: 'https://example.com/same',
      $schema,
      type: 'object',
      properties: { a: { type } },
    });
    validateAppValue(schemaOf('string', 'http://json-schema.org/draft-07/schema#'), { a: 'x' });
    const other = schemaOf('number', 'https://json-schema.org/draft-07/schema');
    validateAppSchema(other);
    expect(thrownBy(() => validateAppValue(other, { a: 'x' })).code).toBe('INVALID_PARAMETERS');
  });

  test('a task needs a positive revision and a known status', () => {
    const task = {
      id: 't',
      appId: 'a',
      appVersion: '1.0.0',
      contractVersion: 1,
      title: 'T',
      revision: 1,
      status: 'draft',
      updatedAt: new Date().toISOString(),
      artifacts: [],
    };
    const verdicts = [{}, { revision: 0 }, { status: 'scanning' }].map(
      (change) => appTaskSchema.safeParse({ ...task, ...change }).success,
    );
    expect(verdicts).toEqual([true, false, false]);
  });
});

describe('commands', () => {
  const contract = contractOf(
    greet,
    capability('set', {
      task: { type: 'string' },
      on: { type: 'boolean' },
      n: { type: 'number' },
      tags: { type: 'array' },
    }),
  );

  test('parameters stay text, values take their types, and `task` may be left out', () => {
    expect(parseAppCommand(contract, 'set on=false n=1.5 tags=["a b", {"c": "]"}]')).toMatchObject({
      kind: 'command',
      parameters: { on: 'false', n: '1.5' },
      values: { on: false, n: 1.5, tags: ['a b', { c: ']' }] },
    });
    expect(parseAppCommand(contract, 'hello name=007').values).toEqual({ name: '007' });
    expect(thrownBy(() => formatAppCommand(contract, 'set', { on: true, n: 1, tags: [] })).message).toContain(
      'task: is required',
    );
  });

  test('help and natural language are told apart', () => {
    const kinds = ['', 'help', '帮助', '问候帮助', 'greet help', 'help greet', 'help me please'].map(
      (input) => {
        const { kind, ability } = parseAppCommand(contract, input);
        return `${kind} ${ability?.id ?? ''}`.trim();
      },
    );
    expect(kinds).toEqual(['help', 'help', 'help', 'help greet', 'help greet', 'help greet', 'natural']);
    expect(appHelp(contract, 'greet').text).toContain('name (string, required)');
  });

  test.for([
    'greet name="open',
    'greet Ada',
    'greet my_name=a',
    String.raw`greet name="C:\Users"`,
    `greet name=${'a'.repeat(10_000)}`,
    'set on=yes n=1 tags=[]',
    'set on=true n=9007199254740993 tags=[]',
  ])('bad command %# is refused', (input) =>
    expect(thrownBy(() => parseAppCommand(contract, input)).code).toBe('INVALID_PARAMETERS'),
  );
});

describe('properties', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('true', '1', 'null', '[', '"', 'help', 'a=b c'),
  );
  const number = fc
    .oneof(fc.maxSafeInteger(), fc.double({ min: -1e15, max: 1e15, noNaN: true }))
    .map((n) => n + 0);
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      fc.constant(null),
      fc.boolean(),
      number,
      text,
      fc.array(tie('json')),
      fc.dictionary(text, tie('json'), { noNullPrototype: true }),
    ),
  }));
  const typed = fc.oneof(
    fc.tuple(fc.constant({ type: 'string' }), text),
    fc.tuple(fc.constant({ type: 'number' }), number),
    fc.tuple(fc.constant({ type: 'boolean' }), fc.boolean()),
    fc.tuple(fc.constant({ type: 'array' }), fc.array(json)),
    fc.tuple(fc.constant({ anyOf: [{ type: 'string' }, { type: 'number' }] }), fc.oneof(text, number)),
    fc.tuple(fc.constant({ enum: ['1', 1, null] }), fc.constantFrom('1', 1, null)),
    fc.tuple(fc.constant({}), json),
  );
  const mapValues = (object, change) =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

  test('parseAppCommand inverts formatAppCommand', () => {
    fc.assert(
      fc.property(
        fc.dictionary(fc.stringMatching(/^[A-Za-z][A-Za-z0-9]{0,8}$/), typed, { maxKeys: 4 }),
        (fields) => {
          const parameters = mapValues(fields, ([, value]) => value);
          fc.pre(JSON.stringify(parameters).length < 9000);
          const contract = contractOf(
            capability(
              'do',
              mapValues(fields, ([schema]) => schema),
            ),
          );
          const { values } = parseAppCommand(contract, formatAppCommand(contract, 'do', parameters));
          expect(JSON.stringify(values)).toBe(JSON.stringify(parameters));
        },
      ),
      { numRuns: 500 },
    );
  });

  const reorder = (value, order) => {
    if (Array.isArray(value)) return value.map((item) => reorder(item, order));
    if (value === null || typeof value !== 'object') return value;
    return Object.fromEntries(order(Object.keys(value)).map((key) => [key, reorder(value[key], order)]));
  };
  const sorted = (value) => JSON.stringify(reorder(value, (keys) => keys.sort()));

  test('the digest ignores the order of keys', () => {
    fc.assert(
      fc.property(
        json,
        (value) => digestOf({ value }) === digestOf({ value: reorder(value, (keys) => keys.reverse()) }),
      ),
    );
  });

  test('the digest ignores nothing else', () => {
    // A small alphabet, so that many pairs differ in one detail only.
    const leaf = fc.constantFrom(null, 0, 1, '1', '', 'é', 'e\u0301', true, 'true');
    const flat = fc.oneof(
      leaf,
      fc.array(leaf, { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('a', 'A', '__proto__', 'toJSON'), leaf, { maxKeys: 2 }),
    );
    fc.assert(
      fc.property(
        fc.oneof(flat, json),
        fc.oneof(flat, json),
        (a, b) => (digestOf({ value: a }) === digestOf({ value: b })) === (sorted(a) === sorted(b)),
      ),
      {
        numRuns: 3000,
        examples: [
          [
            [0, 1],
            [1, 0],
          ],
          [{}, JSON.parse('{"__proto__":1}')],
          [{}, { a: null }],
        ],
      },
    );
  });
});
