import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { start } from '../../support/processes.js';
import { CLI, scratchFolder } from '../../support/sandbox.js';

const { CLIENT_MODULES, INSPECTOR_NODE, PATH } = process.env;

if (!CLIENT_MODULES || Object.keys(networkInterfaces()).join() !== 'lo') {
  throw new Error('Real clients run only with loopback as the whole network. Use `npm run test:clients`.');
}

const PROGRAMS = {
  // Its `bin` is made by an install script; this launcher is for installs without them.
  claude: [process.execPath, '@anthropic-ai/claude-code/cli-wrapper.cjs'],
  codex: [process.execPath, '@openai/codex/bin/codex.js'],
  // By default it opens the user's keychain, which a network namespace does not hide.
  inspector: [INSPECTOR_NODE, '.bin/mcp-inspector', { MCP_INSPECTOR_SECRET_STORE: 'memory' }],
};

export const TRANSPORTS = ['stdio', 'http'];

/** A real client in a scratch home, by default an empty one. Never give one a prompt. */
export function realClient(name, home = scratchFolder(), variables = {}, cwd = home) {
  const [node, script, env] = PROGRAMS[name];
  const launch = (...args) =>
    start(node, [join(CLIENT_MODULES, script), ...args], {
      cwd,
      env: { PATH, HOME: home, ...env, ...variables },
    });
  return {
    start: launch,
    async run(...args) {
      const { child, exited } = launch(...args);
      child.stdin.end();
      const { code, stdout, stderr } = await exited;
      if (code !== 0) throw new Error(`${name} ended with ${code}:\n${stdout}${stderr}`);
      return { stdout, stderr };
    },
  };
}

/** What a client needs to start a sandbox's gateway. It gets no token. */
export function stdioEntry(box, app) {
  const { GATEHOUSE_HOME, GATEHOUSE_CONFIG } = box.env;
  return {
    command: process.execPath,
    args: [CLI, 'stdio', ...(app ? [app] : [])],
    env: { GATEHOUSE_HOME, GATEHOUSE_CONFIG },
  };
}
