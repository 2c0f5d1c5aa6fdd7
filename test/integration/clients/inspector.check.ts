import { expect, test } from 'vitest';
import { mailSandbox } from '../../support/mail.js';
import { AGENT_TOKEN } from '../../support/sandbox.js';
import { realClient, stdioEntry, TRANSPORTS } from './launch.js';

const CASES = TRANSPORTS.flatMap((transport) =>
  ['modern', 'legacy'].flatMap((era) => [
    { transport, era, surface: 'one app', app: 'mail' },
    { transport, era, surface: 'the hub' },
  ]),
);

async function entryOf(box, { transport, app }) {
  if (transport === 'stdio') return stdioEntry(box, app);
  const { url } = await box.serve();
  return {
    type: 'http',
    url: `${url}${app ? `/apps/${app}` : ''}/mcp`,
    headers: { Authorization: `Bearer ${AGENT_TOKEN}` },
  };
}

test.for(CASES)('the Inspector finds the tools portable ($surface, $transport, $era)', async (connection) => {
  const box = mailSandbox();
  const config = box.write('inspector.json', { mcpServers: { gateway: await entryOf(box, connection) } });
  const { stdout, stderr } = await realClient('inspector').run(
    ...['--cli', '--config', config, '--server', 'gateway', '--protocol-era', connection.era],
    ...['--method', 'tools/list', '--strict'],
  );
  expect(JSON.parse(stdout).tools.map(({ name }) => name)).toEqual(['get_capabilities', 'invoke_capability']);
  // Only errors change its exit code.
  expect(stderr).not.toMatch(/warning/i);
});
