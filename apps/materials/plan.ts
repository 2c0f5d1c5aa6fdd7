import type { Rule } from './rules.js';

export interface Options {
  groupBy: 'type' | 'layout';
  duplicates: 'skip' | 'keep';
  prefix: string;
  /** Lower case, without the dot. */
  requiredExtensions: string[];
  destination?: string;
  rules: Rule[];
}

export interface Content {
  bytes: number;
  sha256: string;
}

export interface Source extends Content {
  /** From the scanned folder, with `/` on every platform. */
  path: string;
  /** While the file still has this stamp, it need not be read again. */
  stamp?: string;
}

export interface Skipped {
  path: string;
  reason:
    | 'hidden'
    | 'excluded'
    | 'link'
    | 'special-file'
    | 'unreadable'
    | 'name-not-utf8'
    | 'empty-folder'
    | 'earlier-delivery'
    | 'gateway-home';
}

export interface Plan {
  id: string;
  revision: number;
  folder: string;
  options: Options;
  sources: Source[];
  skipped: Skipped[];
}
