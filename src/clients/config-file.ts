import { readFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import {
  AppContractError,
  codeOf,
  isJsonObject,
  type JsonObject,
  type JsonValue,
  messageOf,
} from '../sdk/index.js';
import type { Format, Parsed } from './format.js';
import { jsonFormat } from './json-format.js';
import { tomlFormat } from './toml-format.js';

const BOM = '\uFEFF';

export interface KeyEdit {
  path: string[];
  before?: JsonValue;
  after?: JsonValue;
  /** The object around the key was made for it. */
  madeParent: boolean;
}

const invalid = (message: string, cause?: unknown): AppContractError =>
  new AppContractError('INVALID_CONFIGURATION', message, { cause });

export async function bytesOf(file: string): Promise<Buffer | undefined> {
  try {
    return await readFile(file);
  } catch (cause) {
    if (codeOf(cause) === 'ENOENT') return undefined;
    throw invalid(`${file} cannot be read (${messageOf(cause)}). Check the path and its permissions.`, cause);
  }
}

/** A client's config file or our own, edited key by key in memory. A missing one reads as empty. */
export class ConfigFile {
  readonly edits: KeyEdit[] = [];
  readonly #format: Format;
  readonly #bom: string;
  #text: string;
  #parsed: Parsed;

  private constructor(
    readonly file: string,
    readonly original: Buffer | undefined,
    text: string,
  ) {
    this.#format = file.toLowerCase().endsWith('.toml') ? tomlFormat : jsonFormat;
    this.#bom = text.startsWith(BOM) ? BOM : '';
    this.#text = text.slice(this.#bom.length);
    this.#parsed = this.#format.parse(file, this.#text);
    this.objectAt([]);
  }

  static async read(file: string): Promise<ConfigFile> {
    const bytes = await bytesOf(file);
    let text: string;
    try {
      text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
    } catch (cause) {
      throw invalid(`${file}: The file is not UTF-8. Save it as UTF-8.`, cause);
    }
    return new ConfigFile(file, bytes, text);
  }

  /** What would be in a file of this name, had it no other key. */
  static snippet(file: string, path: string[], value: JsonValue): string {
    const empty = new ConfigFile(file, undefined, '');
    empty.set(path, value);
    return empty.text;
  }

  get text(): string {
    return this.#bom + this.#text;
  }

  get(path: string[]): JsonValue | undefined {
    return path.reduce<JsonValue | undefined>(
      (value, key) => (isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined),
      this.#parsed.value,
    );
  }

  objectAt(path: string[]): JsonObject {
    const value = this.get(path) ?? {};
    if (isJsonObject(value)) return value;
    throw this.errorAt(path, 'expected an object with named entries.');
  }

  errorAt(path: string[], problem: string): AppContractError {
    return this.#parsed.errorAt(path, problem);
  }

  /** `undefined` removes the key. */
  set(path: string[], after: JsonValue | undefined): void {
    const before = this.get(path);
    if (isDeepStrictEqual(before, after)) return;
    const parent = path.slice(0, -1);
    this.objectAt(parent); // what is there instead must not be overwritten
    const madeParent = this.get(parent) === undefined;
    const text = this.#format.set(this.#text, path, after);
    // TOML cannot add to, or take from, a table that is written inline.
    const notEditable = this.errorAt(
      parent,
      `it is written in a form that cannot be edited. Change "${path.at(-1)}" by hand.`,
    );
    try {
      this.#parsed = this.#format.parse(this.file, text);
    } catch {
      throw notEditable;
    }
    if (!isDeepStrictEqual(this.get(path), after)) throw notEditable;
    this.#text = text;
    this.edits.push({ path, before, after, madeParent });
  }
}
