import { createHash } from 'node:crypto';
import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { digestOf } from '../../../src/platform/digest.js';
import { Secrets } from '../../../src/platform/secrets.js';
import { parseJson, stringifyJson } from '../../../src/sdk/json.js';
import { ID, jsonText, readExactly } from '../../support/numbers.js';

test('JSON text keeps every number, and every string stays a string', () => {
  fc.assert(
    fc.property(jsonText, (json) => {
      expect(readExactly(stringifyJson(parseJson(json)))).toEqual(readExactly(json));
    }),
    { numRuns: 3000, examples: [[`{"__proto__":${ID}}`], [`["\\\\",${ID}]`]] },
  );
});

test('a long integer is not given an exponent, which would make it a float in other languages', () => {
  expect(stringifyJson(parseJson('[602200000000000000000000]'))).toBe('[602200000000000000000000]');
});

test.for([`{${ID}:1}`, `[0${ID}]`, `[${ID}.]`, `[${ID}`])('%s is not JSON', (json) => {
  expect(() => parseJson(json)).toThrow(SyntaxError);
});

test('what JavaScript wrote is read as by JSON.parse, and has the digest of RFC 8785', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      const json = JSON.stringify({ value });
      expect(parseJson(json)).toEqual(JSON.parse(json));
      expect(digestOf(parseJson(json))).toBe(
        createHash('sha256').update(canonicalize({ value })).digest('hex'),
      );
    }),
    { numRuns: 1000 },
  );
});

test('a digest tells a number from its neighbours, and from a string or an object with its digits', () => {
  const values = [
    ID,
    '1234567890123456788',
    '1234567890123456800',
    `"${ID}"`,
    `{"text":"${ID}"}`,
    '1e400',
    'null',
  ];
  expect(new Set(values.map((value) => digestOf(parseJson(`[${value}]`)))).size).toBe(values.length);
});

test('redaction keeps the numbers beside a secret', () => {
  const secrets = new Secrets();
  secrets.add('a-long-secret');
  expect(stringifyJson(secrets.redactAll(parseJson(`["a-long-secret",${ID}]`)))).toBe(`["[redacted]",${ID}]`);
});
