import { posix } from 'node:path';

const MAX_NAME_BYTES = 255; // what common file systems allow
const LONGEST_EXTENSION = 20; // past this, a dot is only part of the name

/** Names with the same fold are one file on macOS or Windows, where the delivery may end up. */
export function fold(name: string): string {
  return name.normalize('NFD').toLowerCase().toUpperCase().normalize('NFC');
}

function compose(name: string, suffix: string): string {
  const found = /(?<=.)(?:\.tar)?\.[^.]+$/is.exec(name)?.[0] ?? '';
  const extension = found.length > LONGEST_EXTENSION ? '' : found;
  const stem = [...name.slice(0, name.length - extension.length)];
  const join = (): string => stem.join('') + suffix + extension;
  while (Buffer.byteLength(join()) > MAX_NAME_BYTES) stem.pop();
  return join();
}

/** Hands out paths in a delivery, no two of which collide on any file system. */
export class Names {
  readonly #taken = new Set<string>();
  readonly #lastNumber = new Map<string, number>();

  /** The path as it is wished for, if that is free and not too long. */
  claimExactly(folder: string, name: string): string | undefined {
    const path = posix.join(folder, name);
    const key = fold(path);
    if (this.#taken.has(key) || Buffer.byteLength(name) > MAX_NAME_BYTES) return undefined;
    this.#taken.add(key);
    return path;
  }

  /** That path, or the first free one of `name (2).ext`, `name (3).ext` and so on. */
  claim(folder: string, name: string): string {
    const key = fold(posix.join(folder, name));
    for (let number = (this.#lastNumber.get(key) ?? 0) + 1; ; number++) {
      const path = this.claimExactly(folder, compose(name, number === 1 ? '' : ` (${number})`));
      if (!path) continue;
      this.#lastNumber.set(key, number);
      return path;
    }
  }
}

export const MANIFEST_NAME = 'manifest.json';
