import type { AppContractError, JsonValue } from '../sdk/index.js';

export interface Parsed {
  value: JsonValue;
  /** An error that names the file, the line and the key. */
  errorAt(path: string[], problem: string): AppContractError;
}

/** A syntax of config files, in which one key can be changed while all other text stays. */
export interface Format {
  parse(file: string, text: string): Parsed;
  /** `undefined` removes the key. */
  set(text: string, path: string[], value: JsonValue | undefined): string;
}

export const lineEndOf = (text: string): string => /\r\n|\n|\r/.exec(text)?.[0] ?? '\n';

export const nested = (path: string[], value: JsonValue): JsonValue =>
  path.reduceRight<JsonValue>((inner, key) => ({ [key]: inner }), value);
