import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';

const REPOSITORY_MARKERS = ['.git', '.hg', '.jj', '.svn'];

/** The folder and each one above it, nearest first. */
export const upwardFrom = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...upwardFrom(dirname(folder))];

export const repositoryOf = (folder: string): string | undefined =>
  upwardFrom(folder).find((one) => REPOSITORY_MARKERS.some((marker) => existsSync(join(one, marker))));

/** A client that is started in the home folder, or at the root of the disk, has no project. */
export const canBeProject = (folder: string): boolean =>
  dirname(folder) !== folder && folder !== homedir() && folder !== realpathSync(homedir());

/** The folder and those above it in the same repository, nearest first. */
export function projectFoldersOf(folder: string): string[] {
  const folders = upwardFrom(folder);
  return folders.slice(0, folders.indexOf(repositoryOf(folder) ?? folder) + 1).filter(canBeProject);
}

/** True for any file in a repository, unless git says that it ignores the file. */
export function isUnderVersionControl(file: string): boolean {
  const target = realpathSync(file);
  const folder = dirname(target);
  if (!repositoryOf(folder)) return false;
  // The repository may be a stranger's, and its `core.fsmonitor` names a program that git would run.
  const args = [
    '-C',
    folder,
    '-c',
    'core.fsmonitor=false',
    'check-ignore',
    '--quiet',
    '--',
    basename(target),
  ];
  return spawnSync('git', args, { cwd: homedir(), stdio: 'ignore' }).status !== 0;
}
