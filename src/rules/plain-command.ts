const QUOTED = /'[^']*'|"[^"$`\\!]*"/g;
// A shell gives "~" a meaning only at the start of a word, or after "=" or ":".
const PLAIN = /^(?:[\p{L}\p{M}\p{N}_ \t@%+=:,./^-]|(?<=[\p{L}\p{M}\p{N}^])~)*$/u;
const LONGEST = 100_000;

/** Whether every shell reads this as the same words, and as nothing more: no operator, substitution, glob, brace, comment or line break. */
export function isPlainCommand(text: string): boolean {
  if (text.length > LONGEST || text.trim() === '' || /[^\P{C}\t]|[\u2028\u2029]/u.test(text)) return false;
  return PLAIN.test(text.replace(QUOTED, '_'));
}
