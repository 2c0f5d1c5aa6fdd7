import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isException, matches } from '../../../src/rules/patterns.js';
import { mayAllow } from '../../../src/rules/precedence.js';

const textOf = (...characters) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 6 });

test('a pattern matches what the regular expression with .* for each star matches', () => {
  fc.assert(
    fc.property(textOf('a', 'b', '/', '*'), textOf('a', 'b', '/'), (pattern, name) => {
      expect(matches(pattern, name)).toBe(new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name));
    }),
    {
      numRuns: 3000,
      examples: [
        ['a*a', 'a'],
        ['*ab*b', 'ab'],
      ],
    },
  );
});

test.for([
  ['mail/s.nd', 'mail/send'],
  ['mail/sen?', 'mail/send'],
  ['mail/Send', 'mail/send'],
])('%s does not match %s, since only a star is special', ([pattern, name]) => {
  expect([matches(pattern, name), matches(pattern, pattern)]).toEqual([false, true]);
});

test.for([
  ['files/read', 'files/*', true],
  ['files/*', '*', true],
  ['files/delete_one', '*/delete*', true],
  ['files/*', '*/delete*', false],
  ['*/read', 'files/*', false],
  ['files/*', 'files/*', false],
  ['*/*', '*', false],
])('that an allow of %s is an exception to an ask of %s is %s', ([allow, ask, expected]) => {
  expect(isException(allow, ask)).toBe(expected);
});

test('a confirmation is lifted only by name, and a grant never', () => {
  const lifted = (pattern) =>
    ['foreign', 'confirm', 'paid-confirm', 'grant'].filter((risk) => mayAllow(pattern, risk));
  expect(lifted('mail/*')).toEqual(['foreign']);
  expect(lifted('mail/send')).toEqual(['foreign', 'confirm', 'paid-confirm']);
});
