const SHORTEST_SECRET = 8; // anything shorter is a flag or a port, and would blot out ordinary words

const PLACES = /^(?:HOME|USERPROFILE|PATH|PWD|TMPDIR)$/i; // folders that messages need to be able to name

/** The values that must not appear in errors, logs or the audit trail. */
export class Secrets {
  #longestFirst: string[] = [];

  add(value: string | undefined): void {
    if (!value || value.length < SHORTEST_SECRET || this.#longestFirst.includes(value)) return;
    const spellings = new Set([
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value.toWellFormed()),
    ]);
    this.#longestFirst = [...this.#longestFirst, ...spellings].sort((a, b) => b.length - a.length);
  }

  addVariable(name: string, value: string | undefined): void {
    if (!PLACES.test(name)) this.add(value);
  }

  redact(text: string): string {
    return this.#longestFirst.reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text);
  }

  /** Redacts every string in a value that JSON can hold. */
  redactAll<T extends object>(value: T): T {
    if (this.#longestFirst.length === 0) return value;
    return JSON.parse(JSON.stringify(value), (_key, part) =>
      typeof part === 'string' ? this.redact(part) : part,
    );
  }
}
