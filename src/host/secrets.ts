const SHORTEST_SECRET = 8; // anything shorter is a flag or a port, and would blot out ordinary words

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

  redact(text: string): string {
    return this.#longestFirst.reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text);
  }
}
