import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';

// A home of its own keeps the test away from your real apps and data.
const home = mkdtempSync(join(tmpdir(), 'gatehouse-test-'));
after(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));

const gatehouse = (...args) =>
  execFileSync(process.execPath, ['node_modules/gatehouse-mcp/dist/cli.js', ...args], {
    cwd: import.meta.dirname,
    env: { ...process.env, GATEHOUSE_HOME: home, GATEHOUSE_CONFIG: 'mcp.config.json' },
    encoding: 'utf8',
  });

test('the package installs, and echo answers', () => {
  const file = join(home, 'app.spkg');
  gatehouse('app', 'pack', '.', '--out', file);
  gatehouse('app', 'install', file, '--unsigned');
  assert.equal(JSON.parse(gatehouse('call', '__ID__', 'echo', 'text=Hello', '--json')).text, 'Hello');
});
