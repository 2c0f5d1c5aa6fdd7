import sharp from 'sharp';

// The renderer draws a box for a character that no font has, and reports nothing. So each character is drawn by
// itself, beside code points that no font can have, and their outlines are compared.

const CELL = 128;
const COLUMNS = 32;
const PER_SHEET = COLUMNS * 16;
const NEVER_IN_A_FONT = ['\u0378', '\u{1FFF0}']; // the box of a longer code point is wider
const UNDRAWN = /[\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/u;

interface Outline {
  width: number;
  height: number;
  isBox: boolean;
}

function outlineAt(sheet: Buffer, cell: number): Outline {
  const corner = Math.floor(cell / COLUMNS) * CELL * CELL * COLUMNS + (cell % COLUMNS) * CELL;
  const inked = (x: number, y: number): boolean => (sheet[corner + y * CELL * COLUMNS + x] ?? 0) > 32;
  const steps = Array.from({ length: CELL }, (_, step) => step);
  const columns = steps.filter((x) => steps.some((y) => inked(x, y)));
  const rows = steps.filter((y) => steps.some((x) => inked(x, y)));
  const [left = 0, right = 0, top = 0, bottom = 0] = [columns[0], columns.at(-1), rows[0], rows.at(-1)];
  const sides = rows.slice(2, -2).every((y) => inked(left + 1, y) && inked(right - 1, y));
  const lids = columns.slice(2, -2).every((x) => inked(x, top + 1) && inked(x, bottom - 1));
  return { width: right - left, height: bottom - top, isBox: rows.length > 4 && sides && lids };
}

async function outlinesOf(characters: string[]): Promise<Outline[]> {
  const cells = characters.map((character, cell) => {
    const [x, y] = [(cell % COLUMNS) * CELL + 16, Math.floor(cell / COLUMNS) * CELL + 88];
    // A mark needs a base, or it is given a dotted circle.
    const base = /\p{M}/u.test(character) ? '\u00a0' : '';
    return `<text x="${x}" y="${y}">${base}&#${character.codePointAt(0)};</text>`;
  });
  const size = `width="${COLUMNS * CELL}" height="${Math.ceil(characters.length / COLUMNS) * CELL}"`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-size="64">${cells.join('')}</svg>`;
  const sheet = await sharp(Buffer.from(svg)).extractChannel('alpha').raw().toBuffer();
  return characters.map((_character, cell) => outlineAt(sheet, cell));
}

export async function missingGlyphs(text: string): Promise<string[]> {
  const characters = [...new Set(text)].filter((character) => !UNDRAWN.test(character));
  const boxes = characters.length > 0 ? await outlinesOf(NEVER_IN_A_FONT) : [];
  const isMissing = ({ width, height, isBox }: Outline): boolean =>
    isBox && boxes.some((box) => Math.abs(box.width - width) <= 1 && Math.abs(box.height - height) <= 1);
  const missing: string[] = [];
  for (let from = 0; from < characters.length && missing.length === 0; from += PER_SHEET) {
    const batch = characters.slice(from, from + PER_SHEET);
    const outlines = await outlinesOf(batch);
    missing.push(...batch.filter((_character, cell) => isMissing(outlines[cell] as Outline)));
  }
  return missing;
}
