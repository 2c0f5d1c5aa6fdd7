import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter } from '../../../src/platform/lines.js';

function split(text, chunkBytes, limit) {
  const seen = [];
  const splitter = new LineSplitter(limit, {
    line: (line) => seen.push(line.toString()),
    oversized: (id) => seen.push({ id }),
  });
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += chunkBytes) splitter.push(bytes.subarray(at, at + chunkBytes));
  splitter.endLine();
  return seen;
}

test('lines are the same wherever the chunks end, and blank ones are dropped', () => {
  for (let size = 1; size < 16; size++)
    expect(split('één\n\n \r\n二\nend', size, 100)).toEqual(['één', '二', 'end']);
});

test('a line over the limit is refused with its id, and the next one is read', () => {
  const long = 'x'.repeat(2000);
  const lines = [
    `{"id":7,"a":"${long}"}`,
    `{"a":{"id":1,"b":"${long}"},"id":"last"}`,
    long,
    'y'.repeat(1000),
  ];
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 5000 }), (size) => {
      expect(split(lines.join('\n'), size, 1000)).toEqual([
        { id: 7 },
        { id: 'last' },
        { id: null },
        lines[3],
      ]);
    }),
  );
});
