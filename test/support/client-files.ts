import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { expect } from 'vitest';

const APP_DATA = process.platform === 'darwin' ? 'Library/Application Support' : '.config';

/** Each client's file, from a sandbox's HOME. */
export const FILES = {
  'claude-code': '.claude.json',
  'claude-desktop': `${APP_DATA}/Claude/claude_desktop_config.json`,
  cursor: '.cursor/mcp.json',
  vscode: `${APP_DATA}/Code/User/mcp.json`,
  codex: '.codex/config.toml',
};

export function parsed(box, name) {
  const text = box.read(name).replace(/^\uFEFF/, '');
  if (name.endsWith('.toml')) return structuredClone(parseToml(text));
  const errors = [];
  const value = parseJsonc(text, errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return value;
}

export function serversOf(box, client) {
  const { mcpServers, servers, mcp_servers } = parsed(box, FILES[client]);
  return mcpServers ?? servers ?? mcp_servers;
}

export const modeOf = (file) => statSync(file).mode & 0o777;

export const officialServer = (name, ...args) => ({
  command: 'node',
  args: [resolve(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});
