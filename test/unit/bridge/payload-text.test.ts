import { expect, test } from 'vitest';
import { describePayload } from '../../../src/bridge/payload-text.js';

test('without colour, the changed characters are in brackets, and the path comes first', async () => {
  const edits = [{ oldText: 'a\r\n\tb = 1', newText: 'a\r\n\tb = 2' }];
  expect((await describePayload({ edits, path: '/x' }, {})).split('\n')).toEqual([
    '{',
    '  "path": "/x",',
    '  "edits": [',
    '    {',
    '      - "oldText", + "newText":',
    '        │ a␍␊',
    '      - │ ⇥   b = ⟪1⟫',
    '      + │ ⇥   b = ⟪2⟫',
    '    }',
    '  ]',
    '}',
  ]);
});

test('a text cannot fake a mark, a field or a hidden character', async () => {
  const command = 'ls ⟪x⟫ \\u{202E} \u202e\r\u001b[2J\n}\nCall     files/read\n';
  expect((await describePayload({ command }, {})).split('\n')).toEqual([
    '{',
    '  "command":',
    String.raw`    │ ls ⟦\u{27EA}⟧x⟦\u{27EB}⟧ \u{202E} ⟦\u{202E}\u{D}\u{1B}⟧[2J`,
    '    │ }',
    '    │ Call     files/read␊',
    '}',
  ]);
});

test('a line that is wider than the terminal goes on behind a bar, and loses nothing', async () => {
  const long = `${'x'.repeat(70)}${'界'.repeat(30)}`;
  const lines = (await describePayload({ note: long, commands: [long] }, { columns: 40 })).split('\n');
  expect(lines.filter((line) => line.replaceAll('界', '..').length > 40)).toEqual([]);
  expect(
    lines
      .join('\n')
      .replaceAll(/\n +┆ /g, '')
      .split('\n'),
  ).toEqual(['{', `  "note": "${long}",`, '  "commands": [', '    item 1:', `      │ ${long}`, '  ]', '}']);
});
