import { sep } from 'node:path';
import picomatch from 'picomatch';
import { folderOf, isUnder } from '../folders.js';
import { isTooLongForPath } from '../path-reader.js';
import { fold, type Matcher, textMatcher, yesIf } from '../situation.js';

const withSlashes = (path: string): string => (sep === '/' ? path : path.replaceAll(sep, '/'));

/** A glob as the folder that it starts in, which may be the project or a link, and the rest. */
function compile(spec: string) {
  const [, anchor = '', written = ''] = /^(\$\{project\}|~(?=$|[/\\]))?(.*)$/s.exec(spec) ?? [];
  const isAnchored = anchor !== '' || /^(?:[A-Za-z]:)?[/\\]/.test(written);
  const { base, glob } = isAnchored
    ? picomatch.scan(written, { unescape: true })
    : { base: '', glob: `**/${written.replace(/^(?:\*\*|\.)\//, '')}` };
  const test = (pattern: string) =>
    pattern === '' ? (rest: string) => rest === '' : picomatch(pattern, { dot: true, nonegate: true });
  return {
    folder: isAnchored ? anchor + base || '/' : undefined,
    fits: test(glob),
    fitsFolded: test(fold(glob)),
    takesFolder: glob === '**',
  };
}

type Glob = ReturnType<typeof compile>;

function fitsUnder(glob: Glob, fits: Glob['fits'], folder: string | undefined, place: string): boolean {
  if (folder !== undefined && !isUnder(folder, place)) return false;
  const rest = withSlashes(place.slice(folder?.length ?? 0)).replace(/^\//, '');
  // A line break in a folder's name would stop "**" from matching it.
  return (rest === '' && glob.takesFolder) || fits(rest.replace(/[\n\r\u2028\u2029]/g, '_'));
}

export function create(specs: string[]): Matcher {
  const globs = specs.map(compile);
  return textMatcher(
    (text, { paths, project }) => {
      const places = paths.strict(text);
      if (!places) return 'unreadable';
      const fits = (place: string): boolean =>
        globs.some((glob) => {
          if (glob.folder === undefined) return fitsUnder(glob, glob.fits, undefined, place);
          const folder = folderOf(glob.folder, project);
          return (
            folder !== undefined &&
            fitsUnder(glob, glob.fits, paths.isLocal ? folder.real : folder.written, place)
          );
        });
      return yesIf(places.every(fits));
    },
    (text, { paths, project }) => {
      const { places, isCertain } = paths.lenient(text);
      const folded = (places.length > 0 || isTooLongForPath(text) ? places : [text.trim()]).map(fold);
      const starts = globs.map((glob) =>
        glob.folder === undefined ? [undefined] : folderOf(glob.folder, project)?.folded,
      );
      const fits = globs.some((glob, index) =>
        starts[index]?.some((folder) =>
          folded.some((place) => fitsUnder(glob, glob.fitsFolded, folder, place)),
        ),
      );
      return yesIf(fits, isCertain && !starts.includes(undefined) ? 'no' : 'unreadable');
    },
  );
}
