import { realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { defaultHome, type Settings } from './config/index.js';

interface Launch {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

export const entryFile = (): string => realpathSync(String(process.argv[1]));

export const packageFile = (path: string): string =>
  fileURLToPath(new URL(path, import.meta.resolve('gatehouse-mcp/package.json')));

/** How a client starts this installation. Paths are absolute, as a desktop client has little on its PATH. */
export function launchOf({ home, named, document }: Settings, args: string[]): Launch {
  return {
    command: process.execPath,
    args: [entryFile(), ...args, ...(named ? ['--config', document.file] : [])],
    ...(home !== defaultHome() && { env: { GATEHOUSE_HOME: home } }),
  };
}

export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  return process.platform === 'win32' ? `"${word}"` : `'${word.replaceAll("'", `'\\''`)}'`;
}

function isOnPath(): boolean {
  // npm puts a project's own commands on the PATH of its scripts, and not on the person's.
  const folders = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !folder.includes('node_modules'));
  return folders.some((folder) => {
    try {
      return realpathSync(join(folder, 'gatehouse')) === entryFile();
    } catch {
      return false;
    }
  });
}

/** What a person types to run a command of this installation, with this home and config. */
export function commandLine(settings: Settings, ...words: string[]): string {
  const { args, env } = launchOf(
    settings,
    settings.account ? [...words, '--account', settings.account] : words,
  );
  const variable = env && process.platform !== 'win32' ? [`GATEHOUSE_HOME=${shellWord(settings.home)}`] : [];
  const program = isOnPath() ? ['gatehouse', ...args.slice(1)] : ['node', ...args];
  return [...variable, ...program.map(shellWord)].join(' ');
}
