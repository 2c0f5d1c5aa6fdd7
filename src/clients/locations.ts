import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

/** A client's user-level file, and a folder that shows that the client is installed. */
export interface Location {
  file: string;
  folder: string;
}

const inOwnFolder = (file: string): Location => ({ file: resolve(file), folder: dirname(file) });

/** Where Electron apps keep their settings. */
function applicationData(): string {
  const { APPDATA, XDG_CONFIG_HOME } = process.env;
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support');
  if (process.platform === 'win32') return APPDATA || join(homedir(), 'AppData', 'Roaming');
  return XDG_CONFIG_HOME || join(homedir(), '.config');
}

/** Windows gives a packaged (MSIX) app a private copy of APPDATA, and a file there hides the ordinary one. */
function packagedClaudeFolders(): string[] {
  const packages = join(process.env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'Packages');
  if (process.platform !== 'win32' || !existsSync(packages)) return [];
  return readdirSync(packages)
    .filter((name) => name.startsWith('Claude_'))
    .map((name) => join(packages, name, 'LocalCache', 'Roaming', 'Claude'));
}

export function claudeDesktopLocation(): Location {
  const name = 'claude_desktop_config.json';
  const ordinary = join(applicationData(), 'Claude');
  const folders = [...packagedClaudeFolders(), ordinary];
  const folder = folders.find((one) => existsSync(join(one, name))) ?? folders.find(existsSync) ?? ordinary;
  return inOwnFolder(join(folder, name));
}

export function claudeCodeLocation(): Location {
  const { CLAUDE_CONFIG_DIR } = process.env;
  return CLAUDE_CONFIG_DIR
    ? inOwnFolder(join(CLAUDE_CONFIG_DIR, '.claude.json'))
    : { file: join(homedir(), '.claude.json'), folder: join(homedir(), '.claude') };
}

/** Where an administrator puts settings that hold for every user. */
export function claudeCodeManagedFolder(): string {
  if (process.platform === 'darwin') return '/Library/Application Support/ClaudeCode';
  return process.platform === 'win32' ? 'C:\\Program Files\\ClaudeCode' : '/etc/claude-code';
}

export const cursorLocation = (): Location => inOwnFolder(join(homedir(), '.cursor', 'mcp.json'));

export const vscodeLocation = (): Location =>
  inOwnFolder(join(applicationData(), 'Code', 'User', 'mcp.json'));

export const codexLocation = (): Location =>
  inOwnFolder(join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'config.toml'));
