import { sep } from 'node:path';
import { fold } from '../fold.js';
import { folderOf, isUnder } from '../folders.js';
import { expandBraces, globTest } from '../globs.js';
import { type Matcher, type Reading, textMatcher, yesIf } from '../situation.js';

const SEPARATORS = sep === '/' ? '/' : /[/\\]/;
const ANYWHERE = [undefined];

/** The longest text that every path which fits must hold. Looking for it rules out most globs at little cost. */
const literalOf = (names: string[]): string =>
  names
    .flatMap((name) => (/[[\\]/.test(name) ? [] : name.split(/[*?]/)))
    .reduce((longest, text) => (text.length > longest.length ? text : longest), '');

/** A glob as the folder that it starts in, which may be the project or a link, and the rest. */
function compile(spec: string) {
  const names = spec.split(SEPARATORS);
  const isAnchored = /^(?:\$\{project\}|~|[A-Za-z]:|)$/.test(names[0] ?? '');
  const firstWild = names.findIndex((name, at) => at > 0 && /[*?[\\]/.test(name));
  const start = isAnchored ? names.splice(0, firstWild < 0 ? names.length : firstWild) : undefined;
  const rest = (start ? names : ['**', ...names]).filter((name) => name !== '' && name !== '.');
  return {
    folder: start && `${start.join('/')}/`,
    fits: globTest(rest),
    fitsFolded: globTest(rest.map(fold)),
    literal: literalOf(rest.map(fold)),
  };
}

function fitsUnder(fits: (names: string[]) => boolean, folder: string | undefined, place: string): boolean {
  if (folder !== undefined && !isUnder(folder, place)) return false;
  return fits(
    place
      .slice(folder?.length ?? 0)
      .split(SEPARATORS)
      .filter(Boolean),
  );
}

export function create(specs: string[]): Matcher {
  const globs = specs.flatMap(expandBraces).map(compile);
  return textMatcher(
    (text, { paths, project }) => {
      const places = paths.strict(text);
      if (!places) return 'unreadable';
      const fits = (place: string): boolean =>
        globs.some((glob) => {
          if (glob.folder === undefined) return fitsUnder(glob.fits, undefined, place);
          const folder = folderOf(glob.folder, project);
          return (
            folder !== undefined && fitsUnder(glob.fits, paths.isLocal ? folder.real : folder.written, place)
          );
        });
      return yesIf(places.every(fits));
    },
    (text, { paths, project }) => {
      const { folded, isCertain } = paths.lenient(text);
      let otherwise: Reading = isCertain ? 'no' : 'unreadable';
      for (const { folder, literal, fitsFolded } of globs) {
        const starts = folder === undefined ? ANYWHERE : folderOf(folder, project)?.folded;
        if (!starts) otherwise = 'unreadable';
        for (const place of folded)
          if (place.includes(literal) && starts?.some((start) => fitsUnder(fitsFolded, start, place)))
            return 'yes';
      }
      return otherwise;
    },
  );
}
