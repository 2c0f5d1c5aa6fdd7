import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  Differ,
  fieldsOf,
  firstLines,
  spansOf,
  summarizeArguments,
  textOf,
} from '../../../src/review/index.js';
import { TAX_EDIT } from '../../support/edits.js';

const compare = (before, after, differ = new Differ()) => differ.linesOf({ form: 'edit', before, after });
const changesIn = (lines) =>
  lines.flatMap(({ role, spans }) => spans.filter(({ changed }) => changed).map(({ text }) => [role, text]));
const without = (role, lines) =>
  lines
    .filter((line) => line.role !== role)
    .map(textOf)
    .join('');
const formsOf = (record) => fieldsOf(record).map(({ key, block }) => [key, block?.form]);
const kindsOf = (line) => spansOf(line).flatMap(({ pieces }) => pieces.map(({ kind }) => kind));

const texts = fc
  .array(
    fc.constantFrom(
      'a',
      'b',
      'word',
      ' ',
      '\t',
      '\n',
      '\r',
      '\r\n',
      '\u0301',
      '😀',
      '😁',
      '\u202e',
      '-',
      '+',
    ),
    { maxLength: 30 },
  )
  .map((parts) => parts.join(''));

test('a diff holds every character of both texts, and splits none', () =>
  fc.assert(
    fc.asyncProperty(texts, texts, async (before, after) => {
      const lines = await compare(before, after);
      expect([without('added', lines), without('removed', lines)]).toEqual([before, after]);
      expect(lines.some(({ role }) => role !== 'same')).toBe(before !== after);
      for (const { spans } of lines) {
        expect(spans.every(({ text }) => text.isWellFormed())).toBe(true);
        expect(spans.map(({ text }) => text).join('|')).not.toMatch(/\r\|\n|\n./s);
      }
    }),
    { numRuns: 2000 },
  ));

test('a patch keeps every character, and so does the part of it before a fold', () =>
  fc.assert(
    fc.asyncProperty(texts, fc.nat(40), async (text, length) => {
      const lines = await new Differ().linesOf({ form: 'patch', text });
      expect(lines.map(textOf).join('')).toBe(text);
      const first = firstLines(lines, length).map(textOf).join('');
      expect([text.slice(0, length), text.slice(0, length + 1)]).toContain(first);
    }),
    { numRuns: 2000 },
  ));

test.for([
  ['a digit', TAX_EDIT.oldText, TAX_EDIT.newText, '1', '7'],
  ['a look-alike letter', 'pay(admin)', 'pay(\u0430dmin)', 'a', '\u0430'],
  ['an accent', 'the cafe\u0301', 'the cafe\u0300', 'e\u0301', 'e\u0300'],
  ['a line end', 'one\r\ntwo', 'one\ntwo', '\r\n', '\n'],
  ['the indentation', '\tgo()', '  go()', '\t', '  '],
])('a change of %s is marked, and nothing else', async ([, before, after, removed, added]) => {
  expect(changesIn(await compare(before, after))).toEqual([
    ['removed', removed],
    ['added', added],
  ]);
});

test('white space that is added at an end gets a mark of its own', async () => {
  expect(kindsOf((await compare('end', 'end \n'))[1])).toEqual(['text', 'space', 'lf']);
});

test('tabs and CRLF are quiet, and a lone CR, an escape and an override are not', async () => {
  const [line] = await new Differ().linesOf({ form: 'code', text: '\ta\rb\u001bc\u202e\r\n' });
  expect(kindsOf(line)).toEqual(['tab', 'text', 'hidden', 'text', 'hidden', 'text', 'hidden', 'crlf']);
});

test('large texts with nothing in common are shown whole, and a later small change is still marked', async () => {
  const [before, after] = ['a', 'b'].map((letter) =>
    Array.from({ length: 50_000 }, (_, n) => `${letter}${n}\n`).join(''),
  );
  const differ = new Differ();
  const lines = await compare(before, after, differ);
  expect([without('added', lines) === before, without('removed', lines) === after]).toEqual([true, true]);
  expect(
    changesIn(await compare(TAX_EDIT.oldText, TAX_EDIT.newText, differ)).map(([, text]) => text),
  ).toEqual(['1', '7']);
});

test('in a patch, a removed SQL comment does not pass for a heading', async () => {
  const text = '--- a/x.sql\n+++ b/x.sql\n@@ -1,2 +1,2 @@\n--- limit 1\n+-- limit 2\n go\n';
  const lines = await new Differ().linesOf(fieldsOf({ input: text })[0].block);
  expect(lines.map(({ role }) => role)).toEqual([
    'heading',
    'heading',
    'heading',
    'removed',
    'added',
    'same',
  ]);
  expect(changesIn(lines).map(([, changed]) => changed)).toEqual(['1', '2']);
});

test.for([
  ['oldText', 'newText'],
  ['old_string', 'new_string'],
  ['old_str', 'new_str'],
  ['OldContent', 'NewContent'],
])('%s and %s are one edit, after the short arguments', ([key, newKey]) => {
  expect(fieldsOf({ [newKey]: 'b', [key]: 'a', path: '/x' })).toEqual([
    { key: 'path', value: '/x' },
    { key, newKey, block: { form: 'edit', before: 'a', after: 'b' } },
  ]);
});

test.for([
  { oldText: 'a', newText: 1 },
  { oldText: 'a', new_text: 'b' },
  { old_path: '/a', new_path: '/b' },
  { before: '2026-01-01', after: '2025-01-01' },
  { query: 'cheap flights', code: 'DE' },
])('%j is shown as it is', (record) => {
  expect(fieldsOf(record)).toEqual(Object.entries(record).map(([key, value]) => ({ key, value })));
});

test('two old texts that name the same new one are both shown', () => {
  expect(formsOf({ old: 'a', oLd: 'b', new: 'c' })).toEqual([
    ['old', 'edit'],
    ['oLd', 'edit'],
  ]);
});

test('commands, SQL and file contents are code, also when they look like a patch', () => {
  const patch = '@@ -1 +1 @@\n-a\n+b';
  expect(formsOf({ content: patch, command: patch, query: 'SELECT 1', path: '/x' })).toEqual([
    ['query', 'code'],
    ['path', undefined],
    ['content', 'code'],
    ['command', 'code'],
  ]);
});

test.for([
  ['/home/ada/projects/shop/packages/web/src/cart.ts', '/home/…/packages/web/src/cart.ts'],
  ['C:\\Users\\ada\\projects\\shop\\packages\\cart.ts', 'C:\\…\\shop\\packages\\cart.ts'],
  ['/home/ada/a-file-whose-name-is-longer-than-a-row.ts', '…/a-file-whose-name-is-longer-than-a-row.ts'],
])('a row keeps the name of %s', ([path, shown]) => {
  expect(summarizeArguments({ edits: [TAX_EDIT], path })).toBe(`${shown} · edits: 1 item`);
});
