import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { contains, resolvePath } from '../../platform/index.js';
import { type AgentEntry, type AgentRoster, isRecord } from '../../sdk/index.js';
import { check } from './check.js';
import { agentSchema } from './entry-schemas.js';
import type { Settings } from './load.js';
import { localServer } from './servers.js';

/** Follows the links in as much of the path as exists. */
const realPath = (path: string): string =>
  existsSync(path) || dirname(path) === path
    ? realpathSync(path)
    : join(realPath(dirname(path)), basename(path));

const holds = (folder: string, path: string): boolean => contains(realPath(folder), realPath(path));

function resolveAgent(settings: Settings, name: string, appFolder: string): AgentEntry {
  const { config, document, variables, home, baseDir } = settings;
  const at = ['agents', name];
  const written = variables.fill(check(document, agentSchema, config.agents[name], at), at);
  const cwd = written.workspace
    ? resolvePath(baseDir, written.workspace)
    : join(`${home}-workspaces`, relative(home, appFolder));
  if (holds(home, cwd) || holds(cwd, home)) {
    throw document.errorAt(
      [...at, 'workspace'],
      `this would hand the agent the gateway's store. Name a folder that neither holds ${home} nor lies in it.`,
    );
  }
  const program = localServer(settings, at, written, written.command);
  // It starts in its workspace, but the config's paths start from the file.
  const args = program.args.map((word) => (/^\.\.?[\\/]/.test(word) ? resolvePath(baseDir, word) : word));
  return {
    name,
    program: { ...program, args, cwd },
    isDefaultWorkspace: !written.workspace,
    startMs: written.startupSeconds * 1000,
  };
}

/** An entry is checked and filled in at its first use, so that a fault in it harms no other. */
export function agentRoster(settings: Settings): AgentRoster {
  return {
    listed: Object.entries(settings.config.agents).map(([name, entry]) => ({
      name,
      displayName: isRecord(entry) && typeof entry.displayName === 'string' ? entry.displayName : name,
    })),
    resolve: (name, appFolder) => resolveAgent(settings, name, appFolder),
  };
}
