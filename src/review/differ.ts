import type { Block } from './fields.js';
import {
  firstLines,
  type Line,
  type Span,
  splitLines,
  textOf,
  uncomparedLines,
  wholeLine,
  withLastLines,
} from './lines.js';

type DiffArrays = typeof import('diff').diffArrays;

const BUDGET_MS = 500; // for a whole payload, however many edits it holds
const MOST_EDITS = 1000; // the search takes the square of this
const LONGEST_COMPARED = 20_000; // characters that are split into words
const LEAST_SHARED = 0.3; // below this, two texts share characters only by chance

const WORDS = /\r\n|[\p{L}\p{N}\p{M}_]+|.\p{M}*/gsu;

/** Text that both sides have, or a replacement of which one side may be empty. */
type Step<Part> = { same: Part } | { before: Part; after: Part };

/** How many items two lists or texts share at the start, and how many more at the end. */
function sharedEnds(one: ArrayLike<string>, other: ArrayLike<string>): [number, number] {
  const most = Math.min(one.length, other.length);
  let [start, end] = [0, 0];
  while (start < most && one[start] === other[start]) start++;
  while (start + end < most && one[one.length - 1 - end] === other[other.length - 1 - end]) end++;
  return [start, end];
}

/** True inside a CRLF or a surrogate pair, and before an accent: neither half could be seen by itself. */
function splitsCharacter(text: string, at: number): boolean {
  if (at === 0) return false;
  return (
    /^(?:\r\n|[\ud800-\udbff][\udc00-\udfff])/.test(text.slice(at - 1, at + 1)) ||
    /^\p{M}/u.test(text.slice(at, at + 2))
  );
}

/** Narrows a replacement to the characters between what both sides start and end with. */
function narrowed(before: string, after: string): Step<string>[] {
  let [start, end] = sharedEnds(before, after);
  while (splitsCharacter(before, start) || splitsCharacter(after, start)) start--;
  while (end > 0 && [before, after].some((text) => splitsCharacter(text, text.length - end))) end--;
  return [
    { same: before.slice(0, start) },
    { before: before.slice(start, before.length - end), after: after.slice(start, after.length - end) },
    { same: before.slice(before.length - end) },
  ];
}

function linesOfSide(steps: Step<string>[], side: 'before' | 'after'): Span[][] {
  const lines: Span[][] = [];
  for (const step of steps) {
    const changed = !('same' in step);
    for (const text of splitLines('same' in step ? step.same : step[side])) {
      const line = lines.at(-1);
      const previous = line?.at(-1);
      if (!line || !previous || previous.text.endsWith('\n')) lines.push([{ text, changed }]);
      else if (previous.changed === changed) previous.text += text;
      else line.push({ text, changed });
    }
  }
  return lines;
}

const inkOf = (text: string): number => text.replace(/\s+/g, '').length;

/**
 * Compares the texts of one payload. Once its time is spent, or where two texts differ too much, it marks all that
 * lies between their common start and end. Either way the lines hold every character of both texts.
 */
export class Differ {
  #leftMs = BUDGET_MS;

  async linesOf(block: Block): Promise<Line[]> {
    if (block.form === 'code') return uncomparedLines(block);
    const { diffArrays } = await import('diff');
    if (block.form !== 'edit') return this.#markPatch(diffArrays, uncomparedLines(block));
    const steps = this.#steps(diffArrays, splitLines(block.before), splitLines(block.after));
    return withLastLines(
      steps.flatMap((step) =>
        'same' in step
          ? step.same.map((line) => wholeLine('same', line))
          : this.#replaced(diffArrays, step.before, step.after),
      ),
    );
  }

  #steps(diff: DiffArrays, before: string[], after: string[]): Step<string[]>[] {
    const [start, end] = sharedEnds(before, after);
    const middle = {
      before: before.slice(start, before.length - end),
      after: after.slice(start, after.length - end),
    };
    const startedAt = performance.now();
    const changes =
      this.#leftMs > 0 &&
      diff(middle.before, middle.after, { timeout: this.#leftMs, maxEditLength: MOST_EDITS });
    this.#leftMs -= performance.now() - startedAt;
    const steps: Step<string[]>[] = changes ? [] : [middle];
    for (const { added, removed, value } of changes || []) {
      const last = steps.at(-1);
      if (!added && !removed) steps.push({ same: value });
      else if (added && last && 'after' in last) last.after = last.after.concat(value);
      else steps.push({ before: removed ? value : [], after: added ? value : [] });
    }
    return [{ same: before.slice(0, start) }, ...steps, { same: before.slice(before.length - end) }];
  }

  /** Returns nothing if the texts have so little in common that marks would only be noise. */
  #characterSteps(diff: DiffArrays, before: string, after: string): Step<string>[] | undefined {
    if (!before || !after) return undefined;
    const steps =
      before.length + after.length > LONGEST_COMPARED || this.#leftMs <= 0
        ? narrowed(before, after)
        : this.#steps(diff, before.match(WORDS) ?? [], after.match(WORDS) ?? []).flatMap((step) =>
            'same' in step
              ? { same: step.same.join('') }
              : narrowed(step.before.join(''), step.after.join('')),
          );
    const shared = steps.reduce((sum, step) => sum + ('same' in step ? inkOf(step.same) : 0), 0);
    return shared < LEAST_SHARED * Math.min(inkOf(before), inkOf(after)) ? undefined : steps;
  }

  /** The removed lines and then the added ones. Equally many are compared one by one. */
  #replaced(diff: DiffArrays, removed: string[], added: string[]): Line[] {
    const pairs =
      removed.length === added.length
        ? removed.map((before, at) => ({ before, after: added[at] ?? '' }))
        : [{ before: removed.join(''), after: added.join('') }];
    const compared = pairs.map((pair) => ({
      pair,
      steps: this.#characterSteps(diff, pair.before, pair.after),
    }));
    const side = (name: 'before' | 'after', role: Line['role']): Line[] =>
      compared.flatMap(({ pair, steps }) =>
        linesOfSide(steps ?? [{ same: pair[name] }], name).map((spans) => ({ role, spans })),
      );
    return [...side('before', 'removed'), ...side('after', 'added')];
  }

  /** Compares each run of removed lines with the added lines after it. A line keeps its sign. */
  #markPatch(diff: DiffArrays, lines: Line[]): Line[] {
    const runs: Line[][] = [];
    for (const line of lines) {
      const run = runs.at(-1);
      const previous = run?.at(-1)?.role;
      const goesOn = previous === line.role || (previous === 'removed' && line.role === 'added');
      if (run && goesOn) run.push(line);
      else runs.push([line]);
    }
    // A patch that stops without a line end does not remove one.
    const withoutSign = (line: Line): string =>
      textOf(line)
        .slice(1)
        .replace(/(?<![\r\n])$/, '\n');
    return runs.flatMap((run) => {
      const texts = (wanted: Line['role']): string[] =>
        run.filter(({ role }) => role === wanted).map(withoutSign);
      const marked = this.#replaced(diff, texts('removed'), texts('added'));
      return run.flatMap((line, at) => {
        const text = textOf(line);
        const spans = marked[at]?.spans;
        if (!spans) return line;
        return firstLines(
          [{ ...line, spans: [{ text: text.charAt(0), changed: false }, ...spans] }],
          text.length,
        );
      });
    });
  }
}
