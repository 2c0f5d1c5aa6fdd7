import { sep } from 'node:path';
import { findString, isNamedLikePath } from './arguments.js';
import { folderOf, isUnder } from './folders.js';
import { isTooLongForPath } from './path-reader.js';
import { fold, type Situation } from './situation.js';

const LONGEST_COMMAND = 8192;
const LOOKS_LIKE_PATH = /[/\\]|\.(?:jsonc?|toml)\b|^\s*[.~]/i;

/** The places through which an agent could change the gate, or take a server out from behind it. */
export interface ProtectedPaths {
  /** Files, and folders with all that is in them. */
  places: string[];
  /** The ends of paths, such as ".cursor/mcp.json", wherever they are. */
  endings: string[];
}

/** The argument that names such a place: as a path, or as a word of a command. `except` is the app's own folder in the home. */
export function findProtected(
  { payload, paths }: Situation,
  { places, endings }: ProtectedPaths,
  except: () => string,
): string | undefined {
  const holds = (folder: string, place: string): boolean =>
    folderOf(folder)?.folded.some((one) => isUnder(one, place)) ?? false;
  const isProtected = (text: string): boolean => {
    const meanings = paths.lenient(text).places.map(fold);
    if (meanings.some((place) => places.some((folder) => holds(folder, place)) && !holds(except(), place)))
      return true;
    const spellings = [`/${fold(text)}`, ...meanings].map((place) => place.replaceAll(sep, '/'));
    return spellings.some((place) => endings.some((ending) => place.endsWith(`/${ending}`)));
  };
  return findString(payload, (text, argument) => {
    if (isTooLongForPath(text) || !(LOOKS_LIKE_PATH.test(text) || isNamedLikePath(argument))) return false;
    const words = text.length <= LONGEST_COMMAND && /[\s=]/.test(text) ? text.split(/[\s='";&|<>()]+/) : [];
    return isProtected(text) || words.some((word) => LOOKS_LIKE_PATH.test(word) && isProtected(word));
  });
}
