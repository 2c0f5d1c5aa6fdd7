import type { Block } from './fields.js';

export interface Span {
  text: string;
  changed: boolean;
}

export interface Line {
  /** A `heading` is a line of a patch that names a file or a place. */
  role: 'same' | 'removed' | 'added' | 'heading';
  /** Together they are the line as it was sent, with its line end. */
  spans: Span[];
  /** It ends its text, so no further line shows whether it has a line end. */
  last?: boolean;
}

export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

export const wholeLine = (role: Line['role'], text: string): Line => ({
  role,
  spans: [{ text, changed: false }],
});

export const textOf = ({ spans }: Line): string => spans.map(({ text }) => text).join('');

const PATCH_ROLES: Record<string, Line['role']> = { '-': 'removed', '+': 'added', ' ': 'same' };

function patchLines(text: string): Line[] {
  const lines = splitLines(text);
  // Elsewhere, "--- x" is the removal of "-- x".
  const namesFiles = (at: number): boolean =>
    ['--- ', '+++ ', '@@'].every((start, offset) => lines[at + offset]?.startsWith(start));
  return lines.map((line, at) =>
    wholeLine(
      namesFiles(at) || namesFiles(at - 1) ? 'heading' : (PATCH_ROLES[line.charAt(0)] ?? 'heading'),
      line,
    ),
  );
}

/** Notes which line ends the old text, and which the new. */
export function withLastLines(lines: Line[]): Line[] {
  for (const other of ['added', 'removed']) {
    const line = lines.findLast(({ role }) => role !== other);
    if (line) line.last = true;
  }
  return lines;
}

/** All of a block, with nothing compared: an edit is its old lines, and then its new ones. */
export function uncomparedLines(block: Block): Line[] {
  const whole = (role: Line['role'], text: string): Line[] =>
    splitLines(text).map((line) => wholeLine(role, line));
  if (block.form === 'patch') return patchLines(block.text);
  return withLastLines(
    block.form === 'edit'
      ? [...whole('removed', block.before), ...whole('added', block.after)]
      : whole('same', block.text),
  );
}

/** The start of a text, with one more character if the cut would split a surrogate pair or a CRLF. */
export function startOf(text: string, length: number): string {
  const splits =
    (text.codePointAt(length - 1) ?? 0) > 0xffff || (length > 0 && text.startsWith('\r\n', length - 1));
  return text.slice(0, splits ? length + 1 : length);
}

/** The lines that hold the first `length` characters. */
export function firstLines(lines: Line[], length: number): Line[] {
  const first: Line[] = [];
  let left = length;
  for (const line of lines) {
    if (left <= 0) break;
    const spans = line.spans.flatMap((span) => {
      const text = left > 0 ? startOf(span.text, left) : '';
      left -= text.length;
      return text ? { ...span, text } : [];
    });
    first.push({ ...line, spans });
  }
  return first;
}
