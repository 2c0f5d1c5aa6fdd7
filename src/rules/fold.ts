/** For comparing whatever the letter case, also as file systems and Go's JSON reader fold it. */
export const fold = (text: string): string =>
  /^[\0-\x7f]*$/.test(text) ? text.toLowerCase() : text.normalize('NFKC').toUpperCase().toLowerCase();
