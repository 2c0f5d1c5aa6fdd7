import type { LocalServer } from './server-entry.js';

/** An `agents` entry, resolved for one Mini App. */
export interface AgentEntry {
  name: string;
  /** Its `cwd` is the workspace, which may not exist yet. */
  program: LocalServer;
  isDefaultWorkspace: boolean;
  startMs: number;
}

export interface AgentRoster {
  /** The first is the primary one. */
  listed: { name: string; displayName: string }[];
  /** Throws if that entry is faulty. `appFolder` is the Mini App's own folder in the home. */
  resolve(name: string, appFolder: string): AgentEntry;
}
