import { parse } from 'shell-quote';
import { isPlainCommand } from '../plain-command.js';
import { fold, type Matcher, rememberLast, textMatcher, yesIf } from '../situation.js';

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

/** Each command of a line, as far as it can be told without running it. */
const commandsOf = rememberLast((text): string[][] =>
  fold(text)
    .split(/[;&|()`{}\n\r]/)
    .map((command) =>
      command
        .replace(/['"\\]/g, '')
        .split(/\s+/)
        .filter(Boolean),
    ),
);

/** Whether these words come in this order, whatever stands between them. */
function holdsInOrder(wanted: string[], words: string[]): boolean {
  let found = 0;
  for (const word of words) if ((found === 0 ? programOf(word) : word) === wanted[found]) found++;
  return found >= wanted.length;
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
      const holding = commandsOf(text).flatMap((words) =>
        named
          .filter((wanted) => holdsInOrder(wanted, words))
          .map((wanted) => programOf(words[0] ?? '') === wanted[0]),
      );
      // Behind another program, as in "sudo rm" or "echo rm", those words may or may not be run.
      return yesIf(holding.includes(true), holding.length === 0 && plainWordsOf(text) ? 'no' : 'unreadable');
    },
  );
}
