const whole = new Intl.NumberFormat('en');
const brief = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });

export const numeral = (count: number): string => whole.format(count);

export const counted = (count: number, noun: string): string =>
  `${numeral(count)} ${noun}${count === 1 ? '' : 's'}`;

export function byteSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${brief.format(bytes / 1000 ** power)} ${['B', 'kB', 'MB', 'GB'][power]}`;
}

export function timeSpan(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 36 * 3600) return `${Math.round(seconds / 3600)} h`;
  return counted(Math.round(seconds / 86_400), 'day');
}

export const duration = (ms: number): string => (ms < 1000 ? `${brief.format(ms)} ms` : timeSpan(ms));
