import { visible } from '../sdk/visible.js';

const stdout = process.stdout;
const writeToStdout = stdout.write.bind(stdout);

/** Sends whatever else is printed in this process to stderr. A module's `console.log` would break the protocol. */
export function reserveStdout(): void {
  stdout.write = (...call: unknown[]) => Reflect.apply(process.stderr.write, process.stderr, call);
  Object.defineProperty(process, 'stdout', { configurable: true, get: () => process.stderr });
  // A reader that has gone away, such as `head`, is no fault of ours.
  for (const stream of [stdout, process.stderr]) stream.on('error', () => undefined);
}

/** A module may log a credential that it was given. */
export function redactStderr(redact: (text: string) => string): void {
  const write = process.stderr.write;
  process.stderr.write = (chunk: unknown, ...rest: unknown[]) =>
    Reflect.apply(write, process.stderr, [typeof chunk === 'string' ? redact(chunk) : chunk, ...rest]);
}

export function writeOut(text: string): Promise<void> {
  return new Promise((resolve) => writeToStdout(text, () => resolve()));
}

/** Apps and models write much of what is printed, so it is all escaped. */
export function print(text: string): void {
  writeToStdout(`${visible(text)}\n`);
}

/** JSON's own escapes keep the text inert in a terminal, and the same when parsed. */
function inertJson(value: unknown, indent?: number): string {
  const spell = (character: string): string =>
    visible(character) === character
      ? character
      : character
          .split('')
          .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
          .join('');
  return `${JSON.stringify(value, null, indent).replace(/[^\0-~]/gu, spell)}\n`;
}

export function printJson(value: unknown): void {
  writeToStdout(inertJson(value, 2));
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

let writeRecord: ((record: object, done?: unknown) => boolean) | undefined;

/** From now on every line of stderr is a JSON object, also what a module prints. */
export function logAsJson(): void {
  const write = process.stderr.write;
  const asLine = (record: object, done?: unknown): boolean =>
    Reflect.apply(write, process.stderr, [inertJson({ time: new Date().toISOString(), ...record }), done]);
  writeRecord = asLine;
  process.stderr.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
    const message = Buffer.from(chunk).toString().trimEnd();
    const done = rest.find((argument) => typeof argument === 'function');
    return message
      ? asLine({ level: 'info', event: 'output', message }, done)
      : Reflect.apply(write, process.stderr, ['', done]);
  };
}

/** Does nothing unless the log is JSON. */
export function logRecord(record: object): void {
  writeRecord?.(record);
}

export function log(message: string): void {
  if (writeRecord) writeRecord({ level: 'warn', event: 'notice', message });
  else process.stderr.write(`gatehouse: ${visible(message).replaceAll('\n', '\n  ')}\n`);
}

export const isTerminal = (): boolean => Boolean(process.stdin.isTTY && stdout.isTTY);

export async function flushOutput(): Promise<void> {
  await Promise.all([writeOut(''), new Promise((resolve) => process.stderr.write('', resolve))]);
}
