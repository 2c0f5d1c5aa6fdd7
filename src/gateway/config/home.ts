import { homedir } from 'node:os';
import { join } from 'node:path';
import { resolvePath } from '../../platform/index.js';

export const CONFIG_NAME = 'mcp.config.json';

export function defaultHome(): string {
  const { LOCALAPPDATA, XDG_DATA_HOME } = process.env;
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'gatehouse');
  if (process.platform === 'win32')
    return join(LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'gatehouse');
  return join(XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'gatehouse');
}

/** The folder that holds the store, and the config unless another is named. */
export function findHome(): string {
  const { GATEHOUSE_HOME } = process.env;
  return GATEHOUSE_HOME ? resolvePath('.', GATEHOUSE_HOME) : defaultHome();
}
