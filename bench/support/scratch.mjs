import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

export const CLI = resolve('dist/cli.js');

// Each scratch folder and process cleans up at exit, which a signal would otherwise skip.
process.setMaxListeners(0);
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

/** A home and a config of their own, removed when the benchmark exits. */
export function scratch(config) {
  const dir = mkdtempSync(join(tmpdir(), 'gatehouse-bench-'));
  process.on('exit', () => rmSync(dir, { recursive: true, force: true }));
  writeFileSync(join(dir, 'mcp.config.json'), JSON.stringify(config));
  return { dir, env: { PATH: process.env.PATH, HOME: dir, GATEHOUSE_HOME: dir, BROWSER: 'none' } };
}

export const nodeRunning = (...args) => ({ command: process.execPath, args });

export async function connect(launch) {
  const client = new Client({ name: 'bench', version: '1.0.0' });
  await client.connect(new StdioClientTransport({ ...launch, stderr: 'ignore' }));
  return client;
}
