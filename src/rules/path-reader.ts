import { lstatSync, readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, normalize, parse, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expandHome } from '../platform/index.js';
import { codeOf } from '../sdk/index.js';
import { fold } from './fold.js';

const MAX_LINKS = 40; // as Linux has it
const PATH_MAX = 4096;
const SEPARATORS = sep === '/' ? '/' : /[/\\]/;
// These lead to other places in the server's process than in ours.
const PER_PROCESS = /^\/(?:proc|dev)(?:\/|$)/;
// Servers differ in whether they trim these, and in what a backslash is.
const READ_DIFFERENTLY = sep === '/' ? /^[\s'"]|[\s'"]$|[\p{Cc}\\]/u : /^[\s'"]|[\s'".]$|\p{Cc}/u;

const HAS_ONE_SPELLING = /^\/[ -~]*$/;

/** Where an app's paths lead. */
export interface AppLocation {
  /** It runs on this machine, so our links are its links. */
  isLocal: boolean;
  /** The folders from which it might take a relative path to start. */
  folders: string[];
}

/** No file system takes it, however it is tidied up. */
const isTooLongForPath = (text: string): boolean =>
  text.length > 2 * PATH_MAX &&
  !text.includes('..') &&
  normalize(text.slice(0, 2 * PATH_MAX)).length > PATH_MAX;

/** A link's target, or what else is there. `undefined` says that we cannot know. */
type Entry = { target: string } | 'folder' | 'file' | 'missing' | undefined;

export interface LenientReading {
  /** None, if it is too long for a path. */
  places: string[];
  /** The same, whatever the letter case. */
  folded: string[];
  /** Without those where a relative path's first name does not exist. Any text could be read as such a path. */
  likely: string[];
  /** There can be no other place. */
  isCertain: boolean;
}

function tidied(text: string): string {
  const bare = text.trim().replace(/^["']|["']$/g, '');
  try {
    return /^file:/i.test(bare)
      ? fileURLToPath(bare)
      : expandHome(bare.replace(/^\$(?:HOME|\{HOME\})(?=\/|$)/, '~'));
  } catch {
    return bare; // it is no file URL of this machine
  }
}

/** Finds where the paths of one call lead. What it learns of the disk lasts only for that call. */
export class PathReader {
  readonly #entries = new Map<string, Entry>();
  readonly #strict = new Map<string, string[] | undefined>();
  readonly #lenient = new Map<string, LenientReading>();

  constructor(private readonly locate: () => AppLocation) {}

  get isLocal(): boolean {
    return this.locate().isLocal;
  }

  isFolder(path: string): boolean {
    return this.isLocal && this.#entry(path) === 'folder';
  }

  /** Every place that an absolute path may mean. Nothing, if it is relative or could be read in another way. */
  strict(text: string): string[] | undefined {
    if (!this.#strict.has(text)) this.#strict.set(text, this.#readStrictly(text));
    return this.#strict.get(text);
  }

  /** Every place that a server might take this text for, as written and as resolved. */
  lenient(text: string): LenientReading {
    const known = this.#lenient.get(text);
    if (known) return known;
    const tidy = tidied(text);
    const places = new Set<string>();
    const likely = new Set<string>();
    for (const spelling of new Set([text, tidy, tidy.replaceAll('\\', '/')])) {
      if (isTooLongForPath(spelling)) continue;
      const folders = isAbsolute(spelling) ? [] : this.locate().folders;
      const [first] = normalize(spelling).split(sep, 1);
      for (const start of folders.length > 0 ? folders.map((folder) => folder + sep) : ['']) {
        const path = start + spelling;
        const meanings = isAbsolute(path) ? [resolve(path), ...this.#meanings(path)] : [path];
        const isLikely = start === '' || this.#entry(start + first) !== 'missing';
        for (const place of meanings) {
          if (place === undefined) continue;
          places.add(place);
          if (isLikely) likely.add(place);
        }
      }
    }
    const reading = {
      places: [...places],
      folded: [...places].map(fold),
      likely: [...likely],
      isCertain: this.strict(text) !== undefined,
    };
    this.#lenient.set(text, reading);
    return reading;
  }

  #readStrictly(text: string): string[] | undefined {
    if (!isAbsolute(text) || text.length > PATH_MAX || READ_DIFFERENTLY.test(text)) return undefined;
    if (!this.isLocal) return [resolve(text)];
    const places = this.#meanings(text);
    return places.every((place) => place !== undefined) ? places : undefined;
  }

  /** One server takes ".." by its spelling, and another leaves it to the system. Some look for a name in both Unicode forms. */
  #meanings(path: string): (string | undefined)[] {
    if (HAS_ONE_SPELLING.test(path) && !path.includes('..')) return [this.#follow(path)];
    const spellings = new Set(
      [path, resolve(path)].flatMap((one) => [one, one.normalize('NFC'), one.normalize('NFD')]),
    );
    const [own, ...others] = [...spellings].map((spelling) => ({ spelling, place: this.#follow(spelling) }));
    // Another Unicode form matters only where a link makes it lead elsewhere.
    const differs = ({ place }: { place?: string }): boolean =>
      place?.normalize('NFC') !== own?.place?.normalize('NFC');
    return [own?.place, ...others.filter(differs).map(({ place }) => place)];
  }

  /** Follows links as the system would, also towards a file that does not exist yet. */
  #follow(path: string): string | undefined {
    let reached = parse(path).root;
    const names = path.slice(reached.length).split(SEPARATORS).reverse();
    const missing: string[] = []; // the names after `reached`, of which the first does not exist
    for (let links = 0, name = names.pop(); name !== undefined; name = names.pop()) {
      if (name === '' || name === '.') continue;
      if (name === '..') {
        if (missing.pop() === undefined) reached = dirname(reached);
        continue;
      }
      const next = reached.endsWith(sep) ? reached + name : reached + sep + name;
      const entry = missing.length > 0 ? 'missing' : this.#entry(next);
      if (entry === undefined || (typeof entry === 'object' && ++links > MAX_LINKS)) return undefined;
      if (typeof entry === 'object') {
        const { root } = parse(entry.target);
        names.push(...entry.target.slice(root.length).split(SEPARATORS).reverse());
        reached = root || reached;
      } else if (entry !== 'missing') reached = next;
      else missing.push(name);
    }
    return missing.length > 0 ? join(reached, missing.join(sep)) : reached;
  }

  #entry(path: string): Entry {
    if (this.#entries.has(path)) return this.#entries.get(path);
    // Asking for a name under a file throws, which costs more than all the rest of a decision.
    const isUnderFile = this.#entries.get(dirname(path)) === 'file';
    const entry = isUnderFile ? 'missing' : lookAt(path);
    this.#entries.set(path, entry);
    return entry;
  }
}

function lookAt(path: string): Entry {
  if (PER_PROCESS.test(path) && !/^\/dev(?:$|\/(?:shm|null)$|\/shm\/)/.test(path)) return undefined;
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return 'missing';
    if (stats.isSymbolicLink()) return { target: readlinkSync(path) };
    return stats.isDirectory() ? 'folder' : 'file';
  } catch (error) {
    return ['ENOTDIR', 'ENAMETOOLONG'].includes(codeOf(error) ?? '') ? 'missing' : undefined;
  }
}
