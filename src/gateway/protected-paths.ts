import { join } from 'node:path';
import type { ProtectedPaths } from '../rules/index.js';
import type { Settings } from './config/index.js';

/** Where clients keep their MCP servers, and the permissions for them, for a user and in a project. */
const CLIENT_FILES = [
  '.mcp.json',
  '.claude.json',
  '.claude/settings.json',
  '.claude/settings.local.json',
  'claude_desktop_config.json',
  '.cursor/mcp.json',
  '.vscode/mcp.json',
  'code/user/mcp.json',
  '.codex/config.toml',
  'managed-mcp.json',
];

export function protectedPathsOf({ home, document }: Settings): ProtectedPaths {
  const { CLAUDE_CONFIG_DIR, CODEX_HOME } = process.env;
  const moved = [
    ...(CLAUDE_CONFIG_DIR ? [join(CLAUDE_CONFIG_DIR, 'settings.json')] : []),
    ...(CODEX_HOME ? [join(CODEX_HOME, 'config.toml')] : []),
  ];
  // Such a file is often a link into a folder of dotfiles, where it has another name.
  const linked = CLIENT_FILES.filter((file) => file.startsWith('.')).flatMap((file) => [
    `~/${file}`,
    `\${project}/${file}`,
  ]);
  return { places: [home, document.file, ...moved, ...linked], endings: CLIENT_FILES };
}
