import { type RawBuilder, type SqlBool, sql } from 'kysely';

/** JSON's escapes, each with a character that JSON text never holds. The escaped backslash must come first. */
const ESCAPES = [...'\\"nrtbf'].map(
  (letter, index) => [`\\${letter}`, String.fromCharCode(index + 1)] as const,
);

const hasPosition = (text: RawBuilder<unknown>, part: string): RawBuilder<SqlBool> =>
  sql`strpos(${text}, ${part}) > 0`;

/** In SQLite, `like` ignores the case of A to Z, and is faster than `lower` with `instr`. */
function isLike(text: RawBuilder<unknown>, part: string): RawBuilder<SqlBool> {
  return sql`${text} like ${`%${part.replace(/[!%_]/g, '!$&')}%`} escape '!'`;
}

/**
 * True for a row whose `arguments` hold this text in a name or a value. The case of A to Z is ignored, and of no other
 * letter, since that is all that both databases do alike.
 */
export function argumentsContain(text: string, isPostgres: boolean): RawBuilder<SqlBool> {
  const json = JSON.stringify(text.toWellFormed())
    .slice(1, -1)
    .replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  const column = isPostgres ? sql`lower(arguments collate "C")` : sql`arguments`;
  const contains = isPostgres ? hasPosition : isLike;
  // The first test is quick. The second drops a match that begins inside an escape, as "notes" does in "\notes".
  const unescaped = ESCAPES.reduce((rest, [from, to]) => sql`replace(${rest}, ${from}, ${to})`, column);
  const part = ESCAPES.reduce((rest, [from, to]) => rest.replaceAll(from, to), json);
  return sql`case when ${contains(column, json)} then ${contains(unescaped, part)} else false end`;
}
