import {
  type Block,
  blockOf,
  Differ,
  type Field,
  fieldsOf,
  hasParts,
  isLongText,
  type Line,
  type Piece,
  spansOf,
} from '../review/index.js';
import { isJsonObject, type JsonValue, stringifyJson, visibleLine } from '../sdk/index.js';

const ONE_LINE = 160;
const NARROWEST = 20;

export type TextStyle = 'red' | 'green' | 'cyan' | 'yellow' | 'dim' | 'bold' | 'inverse';

/** Where the text is shown. Without `paint` it has no colour codes, and without `columns` no line is wrapped. */
export interface Screen {
  paint?(styles: TextStyle[], text: string): string;
  columns?: number;
}

const ROLES: Record<Line['role'], { sign: string; styles: TextStyle[] }> = {
  same: { sign: ' ', styles: [] },
  removed: { sign: '-', styles: ['red'] },
  added: { sign: '+', styles: ['green'] },
  heading: { sign: ' ', styles: ['cyan'] },
};

const QUIET_MARKS: Partial<Record<Piece['kind'], string>> = { tab: '⇥   ', space: '␣', crlf: '␍␊', lf: '␊' };

/** In a payload, the characters that our marks are made of are spelled out, so that no mark can be faked. */
const MARKS = /[⇥␣␍␊⟦⟧⟪⟫]/g;
const spellMark = (mark: string): string => `⟦\\u{${mark.charCodeAt(0).toString(16).toUpperCase()}}⟧`;

interface Run {
  text: string;
  styles: TextStyle[];
}

function runsOf(line: Line, hasColour: boolean): Run[] {
  const { styles } = ROLES[line.role];
  return spansOf(line).flatMap(({ changed, pieces }) => {
    const runs = pieces.map(({ kind, text }): Run => {
      if (kind === 'hidden') return { text: `⟦${text}⟧`, styles: ['yellow', 'bold', 'inverse'] };
      const mark = QUIET_MARKS[kind];
      return {
        text: mark ?? text.replace(MARKS, spellMark),
        styles: changed ? [...styles, 'bold', 'inverse'] : mark ? [...styles, 'dim'] : styles,
      };
    });
    return changed && !hasColour ? [{ text: '⟪', styles }, ...runs, { text: '⟫', styles }] : runs;
  });
}

/** A terminal would go on at its left edge, where the rest could pass for our own text. */
function wrapped(runs: Run[], columns: number): Run[][] {
  let row: Run[] = [];
  const rows = [row];
  let used = 0;
  for (const { text, styles } of runs) {
    let run = { text: '', styles };
    row.push(run);
    for (const character of text) {
      const width = character < '\u1100' ? 1 : 2; // never too little: the first wide character is U+1100
      if (used + width > columns) {
        run = { text: '', styles };
        row = [run];
        rows.push(row);
        used = 0;
      }
      run.text += character;
      used += width;
    }
  }
  return rows;
}

const indented = (indent: string): string => `${indent}  `;
const quoted = (key: string): string => visibleLine(JSON.stringify(key));

/** A long text gets real line breaks, whatever it holds. */
const blockFor = (key: string, value: JsonValue): Block | undefined =>
  blockOf(key, value) ??
  (typeof value === 'string' && isLongText(value) ? { form: 'code', text: value } : undefined);

function holdsBlock(key: string, value: JsonValue): boolean {
  if (Array.isArray(value)) return value.some((item) => holdsBlock(key, item));
  if (!isJsonObject(value)) return blockFor(key, value) !== undefined;
  return fieldsOf(value).some((field) => 'block' in field || holdsBlock(field.key, field.value));
}

/**
 * Indented JSON with short records on one line. A string keeps its quotes, or else has a bar before each of its
 * lines, so none can pass for another field. The text is escaped, and safe to write as it is.
 */
export function describePayload(
  payload: JsonValue,
  { paint, columns = Number.POSITIVE_INFINITY }: Screen,
): Promise<string> {
  const differ = new Differ();
  const painted = ({ text, styles }: Run): string =>
    paint && text && styles.length > 0 ? paint(styles, text) : text;

  const roomAt = (indent: string): number => Math.max(NARROWEST, columns - indent.length - '+ │ '.length);

  /** Wraps the first line of a field or an item. Its other lines were wrapped when they were made. */
  const fitted = (part: string, indent: string): string =>
    part.replace(/^.*/, (text) =>
      wrapped([{ text, styles: [] }], roomAt(indent))
        .map((row) => row.map(painted).join(''))
        .join(`\n${indent}  ┆ `),
    );

  async function blockText(block: Block, indent: string): Promise<string> {
    const rows = (await differ.linesOf(block)).flatMap((line) => {
      const { sign, styles } = ROLES[line.role];
      const gutter = painted({ text: block.form === 'edit' ? sign : ' ', styles });
      return wrapped(runsOf(line, Boolean(paint)), roomAt(indent)).map(
        (row, at) => `\n${indent}${gutter} ${at === 0 ? '│' : '┆'} ${row.map(painted).join('')}`,
      );
    });
    return rows.join('');
  }

  async function fieldText(field: Field, indent: string): Promise<string> {
    const name = quoted(field.key);
    if ('value' in field) {
      const text = await valueText(field.key, field.value, indent);
      return `${name}:${text.startsWith('\n') ? '' : ' '}${text}`;
    }
    const { block, newKey = '' } = field;
    const same = block.form === 'edit' && block.before === block.after ? ', which are the same' : '';
    const heading = block.form === 'edit' ? `- ${name}, + ${quoted(newKey)}${same}` : name;
    return `${heading}:${await blockText(block, indent)}`;
  }

  async function valueText(key: string, value: JsonValue, indent: string): Promise<string> {
    const block = blockFor(key, value);
    if (block) return blockText(block, indent);
    const compact = stringifyJson(value);
    if (!hasParts(value) || (indent && compact.length <= ONE_LINE && !holdsBlock(key, value)))
      return visibleLine(compact);
    const inner = indented(indent);
    const parts: { text: string; isBlock: boolean }[] = [];
    if (isJsonObject(value))
      for (const field of fieldsOf(value)) {
        const isBlock = 'block' in field || blockFor(field.key, field.value) !== undefined;
        parts.push({ text: await fieldText(field, inner), isBlock });
      }
    if (Array.isArray(value))
      for (const [at, item] of value.entries()) {
        const isBlock = blockFor(key, item) !== undefined;
        parts.push({
          text: `${isBlock ? `item ${at + 1}:` : ''}${await valueText(key, item, inner)}`,
          isBlock,
        });
      }
    // After a block, a comma would look like a part of its text.
    const lines = parts.map(
      ({ text, isBlock }, at) =>
        inner + fitted(isBlock || at === parts.length - 1 ? text : `${text},`, inner),
    );
    return `${compact.at(0)}\n${lines.join('\n')}\n${indent}${compact.at(-1)}`;
  }

  return valueText('', payload, '');
}
