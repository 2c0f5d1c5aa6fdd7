import { visible } from '../sdk/index.js';
import type { Line } from './lines.js';

/**
 * A run of text that is drawn in one way. `tab`, `space`, `crlf` and `lf` are one such character each, and get a
 * quiet mark. `hidden` could deceive: its text is spelled out, and gets a loud mark.
 */
export interface Piece {
  kind: 'text' | 'tab' | 'space' | 'crlf' | 'lf' | 'hidden';
  text: string;
}

function withHidden(text: string): Piece[] {
  if (visible(text) === text) return text ? [{ kind: 'text', text }] : [];
  const pieces: Piece[] = [];
  for (const character of text) {
    const spelled = visible(character);
    const kind = spelled === character ? 'text' : 'hidden';
    const last = pieces.at(-1);
    if (last?.kind === kind) last.text += spelled;
    else pieces.push({ kind, text: spelled });
  }
  return pieces;
}

export function piecesOf(text: string): Piece[] {
  return text
    .split(/(\t|\r\n)/)
    .flatMap((part, at): Piece[] =>
      at % 2 === 0 ? withHidden(part) : [{ kind: part === '\t' ? 'tab' : 'crlf', text: part }],
    );
}

const BLANKS: Record<string, Piece['kind']> = { ' ': 'space', '\t': 'tab', '\r\n': 'crlf', '\n': 'lf' };

/** Where the spaces, tabs and line end at the end of a text begin. */
function trailingBlanksAt(text: string): number {
  let at = text.length - (text.endsWith('\r\n') ? 2 : Number(text.endsWith('\n')));
  while (text[at - 1] === ' ' || text[at - 1] === '\t') at--;
  return at;
}

/** The pieces of each span. A space or a line feed gets a mark where it could be missed: at an end, or as the change. */
export function spansOf({ spans, last }: Line): { changed: boolean; pieces: Piece[] }[] {
  return spans.map(({ text, changed }, index) => {
    const at = changed || index === spans.length - 1 ? trailingBlanksAt(text) : text.length;
    const blanks = (text.slice(at).match(/\r\n|./gs) ?? [])
      .filter((blank) => blank !== '\n' || changed || last)
      .map((blank): Piece => ({ kind: BLANKS[blank] ?? 'text', text: blank }));
    return { changed, pieces: [...piecesOf(text.slice(0, at)), ...blanks] };
  });
}
