import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspectorNode, installClients } from './clients/install.mjs';
import { run } from './run.mjs';

// Anyone but root needs a user namespace to make a network one.
const UNSHARE = process.getuid?.() === 0 ? ['--net'] : ['--net', '--map-root-user'];

try {
  run('unshare', [...UNSHARE, 'ip', 'link', 'set', 'lo', 'up']);
} catch (cause) {
  const message = 'Real clients run only without a network. That needs Linux namespaces, `unshare` and `ip`.';
  throw new Error(message, { cause });
}

const tools = { CLIENT_MODULES: installClients(), INSPECTOR_NODE: inspectorNode() };
const home = mkdtempSync(join(tmpdir(), 'gatehouse-clients-'));
try {
  // Nothing else is inherited, so that no client finds a login or a key.
  const env = { PATH: process.env.PATH, HOME: home, ...tools };
  const args = [...UNSHARE, process.execPath, 'scripts/clients/isolated.mjs', ...process.argv.slice(2)];
  process.exitCode = spawnSync('unshare', args, { env, stdio: 'inherit' }).status ?? 1;
} finally {
  rmSync(home, { recursive: true, force: true });
}
