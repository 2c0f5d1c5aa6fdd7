import { parse, stringify, TomlError } from 'smol-toml';
import { AppContractError, isJsonObject, type JsonValue } from '../sdk/index.js';
import { type Format, lineEndOf, nested, type Parsed } from './format.js';

/** A table's header, a key with its value, or a line without either, which has no path. */
interface Statement {
  text: string;
  line: number;
  path?: string[];
  isHeader: boolean;
}

const KEY = /^\s*(\[{0,2})((?:[\w\s.-]|"(?:[^"\\]|\\.)*"|'[^']*')+)[=\]]/;

function read(text: string): JsonValue {
  const table = parse(text, { integersAsBigInt: 'asNeeded' });
  return JSON.parse(JSON.stringify(table, (_key, value) => (typeof value === 'bigint' ? `${value}` : value)));
}

function isComplete(text: string): boolean {
  try {
    parse(text, { integersAsBigInt: 'asNeeded' });
    return true;
  } catch {
    return false;
  }
}

function keysDown(value: JsonValue | undefined): string[] {
  const [entry] = isJsonObject(value) ? Object.entries(value) : [];
  return entry ? [entry[0], ...keysDown(entry[1])] : [];
}

/** The parser gives no positions. A statement is the shortest run of lines that it accepts. */
function statementsOf(document: string): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  let text = '';
  for (const [index, line] of document.split(/(?<=\n)/).entries()) {
    text += line;
    if (!isComplete(text)) continue;
    const [, bracket, key] = KEY.exec(text) ?? [];
    const keys = key === undefined ? undefined : keysDown(read(`${key} = 0`));
    if (bracket && keys) table = keys;
    const path = keys && (bracket ? keys : [...table, ...keys]);
    statements.push({ text, line: index + 1, path, isHeader: Boolean(bracket) });
    text = '';
  }
  return statements;
}

const isUnder = (statement: Statement | undefined, path: string[]): boolean =>
  path.every((key, index) => statement?.path?.[index] === key);

function set(text: string, path: string[], value: JsonValue | undefined): string {
  const statements = statementsOf(text);
  const lineEnd = lineEndOf(text);
  const table =
    value === undefined ? '' : `${stringify(nested(path, value)).trim()}\n`.replaceAll('\n', lineEnd);
  const headers = statements.filter((statement) => statement.isHeader && isUnder(statement, path));
  const replaced = table ? headers[0] : undefined;
  const rest = statements
    .map((statement, index) => {
      if (statement === replaced) return table;
      const next = statements[index + 1];
      const isGap = !statement.text.trim() && next && next !== replaced && headers.includes(next);
      return isGap || isUnder(statement, path) ? '' : statement.text;
    })
    .join('');
  if (replaced || !table) return rest;
  if (!rest) return table;
  return `${rest.endsWith('\n') ? rest : rest + lineEnd}${lineEnd}${table}`;
}

function parseFile(file: string, text: string): Parsed {
  const errorOn = (line: number, problem: string): AppContractError =>
    new AppContractError('INVALID_CONFIGURATION', `${file}:${line}: ${problem}`);
  try {
    return {
      value: read(text),
      errorAt(path, problem) {
        const statement = statementsOf(text).find((one) => isUnder(one, path));
        return errorOn(statement?.line ?? 1, `${path.join('.')}: ${problem}`);
      },
    };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of its message quotes the file, which may hold secrets.
    throw errorOn(error.line, `${error.message.split('\n')[0]}.`);
  }
}

export const tomlFormat: Format = { parse: parseFile, set };
