import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { npm, run } from '../run.mjs';

/** Copies what git would commit, so that edits are checked and no earlier build can stand in for a new one. */
function copyProject(folder) {
  const listed = run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of listed.split('\0').filter(existsSync)) cpSync(file, join(folder, file));
}

function tarball(folder) {
  const [source, packed] = [join(folder, 'source'), join(folder, 'packed')];
  copyProject(source);
  symlinkSync(resolve('node_modules'), join(source, 'node_modules'), 'junction');
  mkdirSync(packed);
  npm(['pack', '--pack-destination', packed], { cwd: source });
  return join(packed, readdirSync(packed)[0]);
}

function gitUrl(folder) {
  const source = join(folder, 'source');
  copyProject(source);
  const settings = ['user.name=check', 'user.email=check@example.com', 'commit.gpgsign=false'];
  const git = (...args) =>
    run('git', [...settings.flatMap((pair) => ['-c', pair]), ...args], { cwd: source });
  git('init');
  git('add', '--all');
  git('commit', '--message', 'Snapshot');
  return `git+${pathToFileURL(source)}`;
}

/** Each makes, in a scratch folder, something that `npm install` takes. */
export const SOURCES = { 'npm pack': tarball, 'git+file:': gitUrl };
