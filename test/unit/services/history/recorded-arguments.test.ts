import { expect, test } from 'vitest';
import { Secrets, withoutSecrets } from '../../../../src/platform/index.js';
import { parseJson } from '../../../../src/sdk/index.js';
import { recordedArguments } from '../../../../src/services/history/index.js';

const record = (payload, schema = undefined, known = new Secrets()) =>
  recordedArguments({ payload, schema }, known);
const S = 'hunter2';

test.for([
  { password: S },
  { a: [{ b: { newPassword: S, client_secret: S, accessToken: S, APIKey: S } }] },
  { headers: { Authorization: `Basic ${S}`, 'X-Api-Key': S, Cookie: `a=${S}` } },
  { env: { GITHUB_TOKEN: S, STRIPE_KEY: S, PGPASSWORD: S, AWS_SECRET_ACCESS_KEY: S, DB_PASS: S } },
  { headers: [{ name: 'Authorization', value: S }, ['x-api-key', S]] },
  { args: ['--token', S, `--password=${S}`] },
  { url: `postgres://ada:a@${S}@db.example/shop` },
  { url: `https://example.com/?key=${S}&access_token=${S}` },
  { url: `${'x'.repeat(378)} https://ada:${S}-and-more@example.com` },
  { fields: [{ name: 'Password', type: 'textbox', ref: 'e5', value: S }] },
  { element: 'Password input field', ref: 'e5', text: S },
  { command: `API_TOKEN=${S} curl -u ada:${S} -H "Authorization: Bearer ${S}" -H 'Cookie: a=1; b=${S}'` },
  { command: `curl -d ghp_${S} -u ada:${S}; TOKEN="$(login --password ${S})"` },
  { command: `mysql -u ada -p${S} shop; login --token  ${S}; OPENAI=sk-${S}abcdefghijklmnopq run` },
  { command: `login --password 'a;${S}' --token "a b ${S}"` },
  { body: JSON.stringify({ password: `a "b" ${S}` }) },
  { content: `-----BEGIN RSA PRIVATE KEY-----\n${S}\n-----END RSA PRIVATE KEY-----` },
])('the secret in %j is masked', (payload) => {
  expect(record(payload)).not.toContain('hunt');
  expect(JSON.stringify(withoutSecrets({ payload }))).toContain('[redacted]');
  expect(JSON.stringify(withoutSecrets({ payload }))).not.toContain('hunt');
});

test.for([
  {
    max_tokens: 5,
    maxTokens: 5,
    author: 'Ada',
    key: 'Enter',
    pageToken: 'p2',
    secret_name: 'db',
    bypass: 'no',
  },
  { use_auth: true, url: 'http://localhost:3000/a@b', env: { PWD: '/shop' } },
  { element: 'Author field', text: 'Ada' },
  { command: 'TOKEN="$(rm -r build)" git push -u origin a:b' },
  JSON.parse('{"__proto__":{"a":1}}'),
])('%j is kept as it is', (payload) => {
  expect(record(payload)).toBe(JSON.stringify(payload));
  expect(withoutSecrets({ payload })).toBeUndefined();
});

test.for([
  "echo 'Enter password: '; touch marker",
  `echo "'" 'password=';touch marker`,
  'grep -c "token=" b.js && touch marker',
  'echo Cookie: a=1; touch marker',
  'curl -u ada:x;touch marker',
  'echo -----BEGIN PRIVATE KEY-----; touch marker',
])('masking hides no command of %s', (command) => {
  expect(record({ command })).toContain('touch marker');
});

test('a mark in the schema is found through references, choices, lists and maps', () => {
  const schema = {
    $defs: { hidden: { anyOf: [{ format: 'password' }, { $ref: '#/$defs/hidden' }] } },
    properties: {
      a: { $ref: '#/$defs/hidden' },
      list: { items: { properties: { b: { writeOnly: true } } } },
      map: { additionalProperties: { writeOnly: true } },
    },
  };
  expect(record({ a: S, list: [{ b: 1234, c: 1 }], map: { d: S } }, schema)).toBe(
    '{"a":"[redacted]","list":[{"b":"[redacted]","c":1}],"map":{"d":"[redacted]"}}',
  );
});

test('no part of a known secret stays, wherever the cut falls', () => {
  const ofConfig = new Secrets();
  ofConfig.add('ZZZZ-1234-ZZZZ');
  for (let before = 380; before < 405; before++)
    expect(
      record(
        { text: `${'x'.repeat(before)}ZZZZ-1234-ZZZZ${'x'.repeat(50)}` },
        undefined,
        new Secrets(ofConfig),
      ),
    ).not.toContain('Z');
});

test('numbers stay exact', () => {
  const json = '{"id":1234567890123456789,"list":[0.12345678901234567890]}';
  expect(record(parseJson(json))).toBe(json);
});

test('whatever is sent, the record is small, well-formed JSON that keeps the path', () => {
  const cyclic = { big: 1n };
  Object.assign(cyclic, { a: cyclic, b: cyclic, c: [cyclic] });
  const wide = Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`k${n}`, '\0'.repeat(500)]));
  for (const bulk of [cyclic, wide, Array(5000).fill(wide), `x${'😀'.repeat(100_000)}`]) {
    const json = record({ bulk, path: '/shop/notes.md' });
    expect(json.length).toBeLessThan(8000);
    expect(json).not.toMatch(/\\ud8|\ufffd/);
    expect(Object.entries(JSON.parse(json))[0]).toEqual(['path', '/shop/notes.md']);
  }
});
