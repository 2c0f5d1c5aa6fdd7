import { spawnSync } from 'node:child_process';

// Puts the packed app into your gateway: as an update if it is installed, and as a new app if not.
const gatehouse = (args, stdio) =>
  spawnSync(
    process.execPath,
    ['node_modules/gatehouse-mcp/dist/cli.js', ...args, '--config', 'mcp.config.json'],
    { stdio },
  ).status;

const isInstalled = gatehouse(['call', '__ID__', 'help'], 'ignore') === 0;
process.exitCode = gatehouse(
  ['app', isInstalled ? 'update' : 'install', '__ID__.spkg', '--unsigned'],
  'inherit',
);
