import { fieldsOf } from '../../review/index.js';
import { isContainer, isJsonObject, type JsonObject, type JsonValue } from '../../sdk/index.js';

const MOST_COLUMNS = 8;
const MOST_NODES = 5000; // drawn without a pause that anybody notices

export function imageDigestOf({ sha256, mediaType }: JsonObject): string | undefined {
  const isImage = typeof mediaType === 'string' && mediaType.startsWith('image/');
  return isImage && typeof sha256 === 'string' && /^[0-9a-f]{64}$/i.test(sha256) ? sha256 : undefined;
}

/** The columns of a list that reads best as a table. */
export function columnsOf(items: JsonValue[]): string[] | undefined {
  const columns = new Set<string>();
  for (const item of items) {
    if (!isJsonObject(item) || imageDigestOf(item)) return undefined;
    if (fieldsOf(item).some((field) => 'block' in field)) return undefined; // a cell is too narrow for code
    for (const key of Object.keys(item)) columns.add(key);
    if (columns.size > MOST_COLUMNS) return undefined;
  }
  return items.length > 1 && columns.size > 0 ? [...columns] : undefined;
}

function sizeOf(value: JsonValue): number {
  if (!isContainer(value)) return 1;
  return Object.values(value).reduce<number>((sum, child) => sum + sizeOf(child), 1);
}

/** How many parts may be drawn at first. Each level shares its budget out, so that lists of lists cannot multiply. */
export function budgetFor(value: JsonValue): number {
  return sizeOf(value) > MOST_NODES ? MOST_NODES : Number.POSITIVE_INFINITY;
}
