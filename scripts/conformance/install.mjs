import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { npm, run } from '../run.mjs';

const SUITE = '@modelcontextprotocol/conformance';
const VERSION = '0.2.0-alpha.12';
const NODE_NEEDED = 22;
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'gatehouse-conformance');

/** Gives the suite's script. */
export function installSuite() {
  console.log(`Using ${SUITE} ${VERSION}`);
  const prefix = join(CACHE, VERSION);
  const installed = join(prefix, 'installed');
  if (!existsSync(installed)) {
    mkdirSync(prefix, { recursive: true });
    npm([
      'install',
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      '--prefix',
      prefix,
      `${SUITE}@${VERSION}`,
    ]);
    writeFileSync(installed, '');
  }
  return join(prefix, 'node_modules', SUITE, 'dist', 'index.js');
}

/** Gives a Node that the suite runs on. The gateway itself stays on the current one. */
export function suiteNode() {
  if (Number.parseInt(process.versions.node, 10) >= NODE_NEEDED) return process.execPath;
  const prefix = join(CACHE, `node-${NODE_NEEDED}`);
  const node = join(prefix, process.platform === 'win32' ? 'node.exe' : 'bin/node');
  const create = ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge'];
  try {
    if (!existsSync(node)) run('micromamba', [...create, `nodejs=${NODE_NEEDED}`]);
  } catch (error) {
    const advice = 'Run this on one (https://nodejs.org), or put micromamba on the PATH.';
    throw new Error(`The suite needs Node ${NODE_NEEDED} or newer. ${advice}\n${error.message}`);
  }
  return node;
}
