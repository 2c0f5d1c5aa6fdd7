import type { DataChoice } from './installs.js';

/** Data that a package would get from another source, in words. */
export interface DataQuestion {
  /** What there is. */
  data: string;
  from: string;
  to: string;
}

export interface MarketEntry {
  id: string;
  name: string;
  description: string;
  /** The latest version in the market, and the permissions that it wants. */
  offered?: { version: string; permissions: string[] };
  installed?: { version: string; permissions: string[]; signed: boolean; previousVersion?: string };
  updatable: boolean;
  /** Set where the offered version, or the earlier one, needs a choice on the data that is there. */
  foreignData?: { offered?: DataQuestion; previous?: DataQuestion };
}

export interface MarketView {
  /** Absent if the config names no market. */
  url?: string;
  /** Why the market could not be read. What is installed is listed all the same. */
  problem?: string;
  apps: MarketEntry[];
}

export interface MarketOrder {
  /** The version that the person saw. Another is refused. */
  version: string;
  /** The permissions that the person consented to. */
  grants: string[];
  data?: DataChoice;
  approver: string;
}
