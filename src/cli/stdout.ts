import { inertJson, visible } from '../sdk/index.js';

const stdout = process.stdout;
const writeToStdout = stdout.write.bind(stdout);

/** Sends whatever else is printed in this process to stderr. A module's `console.log` would break the protocol. */
export function reserveStdout(): void {
  stdout.write = (...call: unknown[]) => Reflect.apply(process.stderr.write, process.stderr, call);
  Object.defineProperty(process, 'stdout', { configurable: true, get: () => process.stderr });
  // A reader that has gone away, such as `head`, is no fault of ours.
  for (const stream of [stdout, process.stderr]) stream.on('error', () => undefined);
}

/** Resolves with whether the text was written. */
export function writeOut(text: string): Promise<boolean> {
  return new Promise((resolve) => writeToStdout(text, (error) => resolve(!error)));
}

/** Apps and models write much of what is printed, so it is all escaped. */
export function print(text: string): void {
  writeToStdout(`${visible(text)}\n`);
}

export function printJson(value: unknown): void {
  writeToStdout(`${inertJson(value, 2)}\n`);
}

export function printTable(headings: string[], rows: string[][]): void {
  const lines = [headings, ...rows].map((row) => row.map((cell) => visible(cell.replaceAll('\n', ' '))));
  const widths = headings.map((_heading, column) =>
    lines.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  for (const row of lines)
    print(
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    );
}

export const isTerminal = (): boolean => Boolean(process.stdin.isTTY && stdout.isTTY);

/** The terminal's width, and whether it takes colour: Node reads NO_COLOR and TERM. */
export const terminalTraits = (): { columns?: number; hasColour: boolean } => ({
  columns: stdout.columns || undefined,
  hasColour: stdout.isTTY && stdout.hasColors(),
});

export async function flushOutput(): Promise<void> {
  await Promise.all([writeOut(''), new Promise((resolve) => process.stderr.write('', resolve))]);
}
