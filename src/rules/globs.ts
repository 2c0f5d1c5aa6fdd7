// A glob that is turned into one regular expression backtracks: "*a*a*a*b" takes minutes on a long name. So it is cut at
// its stars, and each piece takes the first place where it fits.

const BRACES = /\{([^{}]*,[^{}]*)\}/;
const TOKEN = /\\.|\[[!^]?[^\]]+\]|./gsu;

type Test<Item> = (item: Item) => boolean;

/** "*.{js,ts}" gives "*.js" and "*.ts". */
export function expandBraces(glob: string): string[] {
  const found = BRACES.exec(glob);
  if (!found) return [glob];
  const choices = String(found[1]).split(',');
  return [...new Set(choices.flatMap((choice) => expandBraces(glob.replace(BRACES, () => choice))))];
}

/** A test for a list of items. Each token is a test for one item, except `star`, which stands for any number of them. */
function sequenceTest(
  tokens: string[],
  star: string,
  testOf: (token: string) => Test<string>,
): Test<string[]> {
  const pieces: Test<string>[][] = [[]];
  for (const token of tokens) {
    if (token === star) pieces.push([]);
    else pieces.at(-1)?.push(testOf(token));
  }
  const [head = [], ...middle] = pieces;
  const tail = middle.pop();
  return (items) => {
    const fitsAt = (piece: Test<string>[], at: number): boolean =>
      at + piece.length <= items.length && piece.every((test, index) => test(items[at + index] as string));
    if (!fitsAt(head, 0)) return false;
    if (!tail) return items.length === head.length;
    const end = items.length - tail.length;
    let at = head.length;
    for (const piece of middle) {
      while (at <= end && !fitsAt(piece, at)) at++;
      at += piece.length;
    }
    return at <= end && fitsAt(tail, end);
  };
}

function characterTest(token: string): Test<string> {
  if (token === '?') return () => true;
  const [, negated, members] = /^\[([!^]?)(.+)\]$/su.exec(token) ?? [];
  const literal = token.replace(/^\\(?=.)/s, '');
  if (members === undefined) return (character) => character === literal;
  const ranges = [...members.matchAll(/(.)(?:-(.))?/gsu)];
  return (character) =>
    ranges.some(([, from = '', to = from]) => from <= character && character <= to) === !negated;
}

function nameTest(glob: string): Test<string> {
  const fits = sequenceTest(glob.match(TOKEN) ?? [], '*', characterTest);
  // A folder can be called "[id]".
  return (name) => name === glob || fits([...name]);
}

/** A test for a path by a glob, each given as its names. Dot files are like any other. */
export const globTest = (glob: string[]): Test<string[]> => sequenceTest(glob, '**', nameTest);
