import { parse } from 'shell-quote';
import { fold } from '../fold.js';
import { isPlainCommand } from '../plain-command.js';
import { type Matcher, type Reading, rememberLast, textMatcher, yesIf } from '../situation.js';

/** Stands for further words. A rule can also name a literal star, in quotes. */
const MORE = Symbol('more words');
type Word = string | typeof MORE;

/** The words of one plain command. */
export const plainWordsOf = rememberLast((text): string[] | undefined => {
  const words = isPlainCommand(text) ? parse(text) : undefined;
  return words?.every((word) => typeof word === 'string') ? words : undefined;
});

const patternOf = (spec: string): Word[] =>
  parse(spec).map((word) => (typeof word === 'string' ? word : MORE));

function fitsExactly(pattern: Word[], words: string[]): boolean {
  // The places in `words` that the pattern so far can have reached.
  let reached = [0];
  for (const wanted of pattern) {
    const next = new Set<number>();
    for (let at of reached) {
      if (wanted !== MORE) {
        if (words[at] === wanted) next.add(at + 1);
        continue;
      }
      for (; !next.has(at); at++) {
        next.add(at);
        if (words[at]?.startsWith('-') !== false) break;
      }
    }
    reached = [...next];
    if (reached.length === 0) return false;
  }
  return reached.includes(words.length);
}

const programOf = (word: string): string => word.replace(/^.*[/\\]/, '').replace(/\.exe$/, '');

const TAKES_MESSAGE = /^\s*git\s+(?:-C\s+\S+\s+)?(?:commit|tag|stash|merge)\s/;
const MESSAGE = /(\s(?:-[a-z]{0,3}m|--message))[ =]?(?:'[^'\s]*\s[^']*'|"[^"$`\\\s]*\s[^"$`\\]*")/g;

/** Each command of a line, as far as it can be told without running it. Quoted text may be run too, unless it is git's message. */
const commandsOf = rememberLast((text): string[][] =>
  fold(TAKES_MESSAGE.test(text) || !plainWordsOf(text) ? text.replace(MESSAGE, '$1') : text)
    .split(/[;&|()`{}\n\r]/)
    .map((command) =>
      command
        .replace(/['"\\]/g, '')
        .split(/\s+/)
        .filter(Boolean),
    ),
);

const isOption = (word = ''): boolean => word.startsWith('-');

/** Short options may be bundled in any order, and a long one may have a value or be cut short. */
function hasOption(wanted: string, words: string[]): boolean {
  if (!/^-[a-z]{1,3}$/.test(wanted))
    return words.some((word) => word.startsWith(wanted) || (/^--./.test(word) && wanted.startsWith(word)));
  const bundles = words.filter((word) => /^-[a-z]/.test(word));
  return [...wanted.slice(1)].every((letter) => bundles.some((bundle) => bundle.includes(letter)));
}

/** Whether a command has a rule's options anywhere, and its other words in their order. */
function restrictsCommand([program, ...rest]: string[], words: string[]): Reading {
  const start = words.findIndex((word) => programOf(word) === program);
  if (start < 0 || !rest.filter(isOption).every((option) => hasOption(option, words))) return 'no';
  const operands = rest.filter((word) => !isOption(word));
  // Behind another word, as in "sudo rm" or "git stash push", the rule's words may or may not mean the same.
  let isCertain = start === 0;
  let found = 0;
  for (let at = start + 1; at < words.length && found < operands.length; at++) {
    if (words[at] === operands[found]) found++;
    else if (!isOption(words[at]) && !isOption(words[at - 1])) isCertain = false;
  }
  return found < operands.length ? 'no' : yesIf(isCertain, 'unreadable');
}

export function create(specs: string[]): Matcher {
  const patterns = specs.map(patternOf);
  const named = patterns.map((pattern) =>
    pattern
      .filter((word) => word !== MORE)
      .flatMap((word, at) => (at === 0 ? programOf(fold(word)) : fold(word).split(/\s+/))),
  );
  return textMatcher(
    (text) => {
      const words = plainWordsOf(text);
      return words ? yesIf(patterns.some((pattern) => fitsExactly(pattern, words))) : 'unreadable';
    },
    (text) => {
      // A restriction of "git push" holds for "git -C shop push --force" too.
      const readings = commandsOf(text).flatMap((words) =>
        named.map((wanted) => restrictsCommand(wanted, words)),
      );
      return yesIf(
        readings.includes('yes'),
        !readings.includes('unreadable') && plainWordsOf(text) ? 'no' : 'unreadable',
      );
    },
  );
}
