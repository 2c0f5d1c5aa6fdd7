import type MiniSearch from 'minisearch';
import { type AppCapability, isJsonObject } from '../sdk/index.js';

const MAX_QUERY_TERMS = 32;
const UNSPACED = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]+)/u;
const FILLERS = new Set('a an the to of in on for and or is my me i with'.split(' '));

/** Scripts without spaces are matched by pairs of characters, which needs no dictionary. */
function tokenize(text: string): string[] {
  return text.split(UNSPACED).flatMap((run, index) => {
    if (index % 2 === 0) return run.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').match(/[\p{L}\p{N}]+/gu) ?? [];
    const characters = [...run];
    return [...characters, ...characters.slice(1).map((second, at) => characters[at] + second)];
  });
}

function normalize(term: string): string | null {
  const word = term.toLowerCase();
  return FILLERS.has(word)
    ? null
    : word.replace(/(?<=\p{L}{2})ies$/u, 'y').replace(/(?<=\p{L}{2}[^s])s$/u, '');
}

type Searchable = AppCapability & { app?: string };

function documentOf(
  { app = '', id, name, aliases, description, inputSchema }: Searchable,
  position: number,
): object {
  const properties = Object.entries(isJsonObject(inputSchema.properties) ? inputSchema.properties : {});
  const parameters = properties.map(
    ([key, schema]) => `${key} ${(isJsonObject(schema) && schema.description) || ''}`,
  );
  return {
    id: position,
    app,
    names: [...new Set([id, name, ...aliases])].join(' '),
    description,
    parameters: parameters.join(' '),
  };
}

/** Ranks capabilities for a query. The index is rebuilt only when they change. */
export class CapabilitySearch {
  #indexed: Searchable[] = [];
  #index?: MiniSearch;

  async find<T extends Searchable>(capabilities: T[], query: string, count: number): Promise<T[]> {
    const { default: Index } = await import('minisearch');
    if (!this.#index || !this.#isCurrent(capabilities)) {
      this.#index = new Index({
        fields: ['app', 'names', 'description', 'parameters'],
        tokenize,
        processTerm: normalize,
      });
      this.#index.addAll(capabilities.map(documentOf));
      this.#indexed = capabilities;
    }
    const hits = this.#index.search(query, {
      tokenize: (text) => [...new Set(tokenize(text))].slice(0, MAX_QUERY_TERMS),
      boost: { names: 3, app: 2, parameters: 0.5 },
      prefix: (term) => term.length > 2,
      fuzzy: (term) => (term.length > 4 ? 1 : false),
    });
    return hits.slice(0, count).flatMap(({ id }) => capabilities[id] ?? []);
  }

  #isCurrent(capabilities: Searchable[]): boolean {
    const same = (capability: Searchable, at: number): boolean =>
      capability.inputSchema === this.#indexed[at]?.inputSchema && capability.id === this.#indexed[at].id;
    return capabilities.length === this.#indexed.length && capabilities.every(same);
  }
}
