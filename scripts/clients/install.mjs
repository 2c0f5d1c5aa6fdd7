import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import satisfies from 'semver/functions/satisfies.js';
import { npm, run } from '../run.mjs';

const CLIENTS = {
  '@anthropic-ai/claude-code': '2.1.358',
  '@openai/codex': '0.177.4',
  '@modelcontextprotocol/inspector': '2.12.0',
};
const INSPECTOR_NEEDS = '>=22.19.0';
const FALLBACK_NODE = '24.16.0';
const CACHE = resolve('node_modules/.cache/gatehouse-clients');

/** Gives the node_modules folder that holds the clients. */
export function installClients() {
  for (const [name, version] of Object.entries(CLIENTS)) console.log(`Using ${name} ${version}`);
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(join(CACHE, 'package.json'), JSON.stringify({ private: true, dependencies: CLIENTS }));
  npm(['install', '--ignore-scripts', '--no-audit', '--no-fund', '--prefix', CACHE], { cwd: CACHE });
  return join(CACHE, 'node_modules');
}

/** Gives a Node that the Inspector supports. The gateway itself stays on the current one. */
export function inspectorNode() {
  if (satisfies(process.version, INSPECTOR_NEEDS)) return process.execPath;
  const prefix = join(CACHE, `node-${FALLBACK_NODE}`);
  const node = join(prefix, 'bin', 'node');
  if (existsSync(node)) return node;
  try {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    run('micromamba', ['create', '--yes', '--prefix', prefix, ...channel, `nodejs=${FALLBACK_NODE}`]);
  } catch (cause) {
    const message = `The Inspector needs Node ${INSPECTOR_NEEDS}. Run this on one, or put micromamba on the PATH.`;
    throw new Error(message, { cause });
  }
  return node;
}
