import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CHECKS } from './install/checks.mjs';
import { SOURCES } from './install/sources.mjs';
import { npm } from './run.mjs';

const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

function installInto(project, source) {
  cpSync('scripts/install/consumer', project, { recursive: true });
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  const nodeTypes = `@types/node@${devDependencies['@types/node']}`;
  npm(['install', '--no-audit', '--no-fund', '--prefer-offline', source, nodeTypes], { cwd: project });
}

/** The user's folder lies beside the project, so that its module finds no node_modules above it. */
function createUser(user) {
  mkdirSync(user);
  cpSync('test/fixtures/mail.ts', join(user, 'mail.ts'));
  const config = join(user, 'mcp.config.json');
  const apps = ['hello', 'images', 'notes', { use: './mail.ts', values: { outbox: './outbox' } }];
  writeFileSync(config, JSON.stringify({ apps, rules: { 'notes/list': 'allow' } }));
  return { PATH: process.env.PATH, HOME: user, GATEHOUSE_HOME: join(user, 'home'), GATEHOUSE_CONFIG: config };
}

for (const [name, makeSource] of Object.entries(SOURCES)) {
  const folder = mkdtempSync(join(tmpdir(), 'gatehouse-install-'));
  try {
    console.log(`Installing from ${name}`);
    const [project, user] = [join(folder, 'project'), join(folder, 'user')];
    installInto(project, makeSource(folder));
    const env = createUser(user);
    for (const [promise, check] of Object.entries(CHECKS)) {
      await check({ project, user, env });
      console.log(`  ok: ${promise}`);
    }
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
