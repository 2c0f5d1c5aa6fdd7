import { posix, sep } from 'node:path';
import { fold } from './fold.js';
import { folderOf, isUnder } from './folders.js';
import type { Situation } from './situation.js';

const LONGEST_LINE = 8192; // of a text that may be a command, although its argument is not named like one
const LOOKS_LIKE_PATH = /[/\\]|\.(?:jsonc?|toml)\b|^\s*[.~]/i;

const SHELL_WORD = /(?:"[^"]*"|'[^']*'|\\.|[^\s='";&|<>()`\\]+){1,100}/g;

/** A command's words as a shell joins them, and also cut at each quote, as a shell inside it would. */
function wordsOf(command: string): string[] {
  const joined = (command.match(SHELL_WORD) ?? []).map((word) => word.replace(/['"\\]/g, ''));
  const words = new Set([...joined, ...command.split(/[\s='";&|<>()`]+/)]);
  return [...words].filter((word) => word !== '.' && LOOKS_LIKE_PATH.test(word));
}

/** The places through which an agent could change the gate, or take a server out from behind it. */
export interface ProtectedPaths {
  /** Files, and folders with all that is in them. They may start with `~` or `${project}`. */
  places: string[];
  /** The ends of paths, such as ".cursor/mcp.json", wherever they are. */
  endings: string[];
}

/** The argument that names such a place: as a path, or as a word of a command. `except` is the app's own folder in the home. */
export function findProtected(
  { arguments: { strings }, paths, project }: Situation,
  { places, endings }: ProtectedPaths,
  except: () => string,
): string | undefined {
  let folders: string[] | undefined;
  const isProtected = (text: string, isDestination = false): boolean => {
    folders ??= places.flatMap((place) => folderOf(place, project)?.folded ?? []);
    const reading = paths.lenient(text);
    // A server may run in the home, and then every text with a slash would be a path in there.
    const isInFolder = (place: string): boolean =>
      folders?.some((folder) => isUnder(folder, place)) === true &&
      !folderOf(except())?.folded.some((own) => isUnder(own, place));
    if (reading.likely.map(fold).some(isInFolder)) return true;
    // A folder that is moved to ".cursor" brings its "mcp.json" along.
    const ends = isDestination ? [...endings, ...endings.map((ending) => posix.dirname(ending))] : endings;
    return reading.folded.some((place) => {
      const spelling = place.replaceAll(sep, '/');
      return ends.some((end) => spelling.endsWith(end) && (spelling.at(-end.length - 1) ?? '/') === '/');
    });
  };
  return strings.find(({ text, kind }) => {
    if (kind === 'prose') return false;
    const isPath = kind === 'path' || kind === 'destination';
    if (!isPath && !LOOKS_LIKE_PATH.test(text) && kind !== 'command') return false;
    if (isProtected(text, kind === 'destination')) return true;
    const mayBeCommand = kind === 'command' || (text.length <= LONGEST_LINE && /[\s=]/.test(text));
    return mayBeCommand && wordsOf(text).some((word) => isProtected(word));
  })?.argument;
}
