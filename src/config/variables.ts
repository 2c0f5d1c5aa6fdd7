import type { Secrets } from '../host/secrets.js';
import { isJsonObject, type JsonValue } from '../sdk/json.js';
import type { JsoncDocument, KeyPath } from './jsonc.js';

const VARIABLE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Fills in `${VAR}` and `${VAR:-default}`. Each part is filled when it is needed, so a missing variable harms only that part. */
export class Variables {
  readonly #document: JsoncDocument;
  readonly #secrets: Secrets;

  constructor(document: JsoncDocument, secrets: Secrets) {
    this.#document = document;
    this.#secrets = secrets;
  }

  fill<T extends JsonValue | undefined>(value: T, at: KeyPath): T {
    if (typeof value === 'string') return this.#fillText(value, at) as T;
    if (Array.isArray(value)) return value.map((item, index) => this.fill(item, [...at, index])) as T;
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [key, this.fill(child, [...at, key])]),
    ) as T;
  }

  #fillText(text: string, at: KeyPath): string {
    return text.replace(VARIABLE, (_written, name: string, fallback: string | undefined) => {
      const value = process.env[name];
      // These are paths that every message would otherwise lose.
      if (!['HOME', 'USERPROFILE', 'PATH', 'PWD'].includes(name)) this.#secrets.add(value);
      const filled = fallback === undefined ? value : value || fallback;
      if (filled !== undefined) return filled;
      throw this.#document.errorAt(
        at,
        `the environment variable ${name} is not set. Set it where the gateway is started.`,
      );
    });
  }
}
