import { folderOf, isUnder } from '../folders.js';
import { type Matcher, textMatcher, yesIf } from '../situation.js';

export function create(specs: string[]): Matcher {
  return textMatcher(
    (text, { paths, project }) => {
      const places = paths.strict(text);
      if (!places) return 'unreadable';
      const side = paths.isLocal ? 'real' : 'written';
      const isInside = (place: string): boolean =>
        specs.some((spec) => {
          const folder = folderOf(spec, project);
          return folder !== undefined && isUnder(folder[side], place);
        });
      return yesIf(places.every(isInside));
    },
    (text, { paths, project }) => {
      const { folded, isCertain } = paths.lenient(text);
      const folders = specs.map((spec) => folderOf(spec, project));
      const isInside = folders.some((folder) =>
        folder?.folded.some((one) => folded.some((place) => isUnder(one, place))),
      );
      return yesIf(isInside, isCertain && !folders.includes(undefined) ? 'no' : 'unreadable');
    },
  );
}
