/** Where a package came from. */
export interface Source {
  sha256: string;
  /** It came from a market. Otherwise it is a file, of which nothing says who made it. */
  signed: boolean;
  /** Absent for a file, and for what Gatehouse 0.1 installed. */
  market?: MarketSource;
}

export interface MarketSource {
  /** A hash of the root keys. They alone tell markets apart, since a market may move and an address may change hands. */
  keys: string;
  url: string;
}

/**
 * Whether `next` is known to come from where `earlier` did. A file is known only by its bytes, unless it `replaces`
 * an installed file: a person who updates one file with another says that it is the same app.
 */
export function isSameSource(earlier: Source, next: Source, { replaces }: { replaces: boolean }): boolean {
  if (!earlier.signed && !next.signed) return replaces || earlier.sha256 === next.sha256;
  return earlier.market !== undefined && earlier.market.keys === next.market?.keys;
}

export function describeSource(source: Source | undefined): string {
  if (!source) return 'an earlier app whose source was not recorded';
  if (!source.signed) return `an unsigned file (SHA-256 ${source.sha256.slice(0, 12)})`;
  if (!source.market) return 'a market that was not recorded';
  return `the market at ${source.market.url} (keys ${source.market.keys.slice(0, 12)})`;
}
