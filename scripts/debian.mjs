import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

// Not its derivatives: Ubuntu's Chromium package only fetches a snap.
const isDebian = () =>
  existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));

/** Does nothing unless this is root on Debian. */
export function installPackages(...names) {
  if (process.getuid?.() !== 0 || !isDebian()) return;
  console.log(`Installing ${names.join(' and ')} for the tests.`);
  const options = { stdio: 'inherit', env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
  spawnSync('apt-get', ['update', '-qq'], options);
  spawnSync('apt-get', ['install', '-qq', '-y', '--no-install-recommends', ...names], options);
}
