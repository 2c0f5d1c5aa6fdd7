import { expect, test } from 'vitest';
import { EVERY_CONNECTION } from '../support/clients.js';
import { MAIL, mailSandbox } from '../support/mail.js';
import { sandbox } from '../support/sandbox.js';
import { official, UPSTREAM } from '../support/upstreams.js';

test.for(EVERY_CONNECTION)(
  'the hub names its apps, and keeps the gate ($line client, $transport)',
  async (connection) => {
    const box = mailSandbox();
    const hub = await box.connect(undefined, connection);
    const { tools } = await hub.client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(['get_capabilities', 'invoke_capability']);
    expect(tools[0].description).toContain('mail (Sends mail.)');
    expect((await hub.discover()).apps[1]).toEqual({
      id: 'mail',
      description: 'Sends mail.',
      state: 'ready',
    });
    expect((await hub.discover({ app: 'hello' })).capabilities).toMatchObject([
      { app: 'hello', id: 'greet' },
    ]);
    expect((await hub.invoke('send', MAIL, { app: 'male' })).error).toMatchObject({
      code: 'UNKNOWN_APP',
      diagnostic: { nearest: ['mail', 'hello'] },
    });

    const { text, runId } = await hub.invoke('send', MAIL, { app: 'mail' });
    await box.approve(runId);
    const advised = JSON.parse(/\{.*\}/.exec(text)[0]);
    expect((await hub.tool('invoke_capability', advised)).structuredContent.status).toBe('success');
    expect(box.outbox()).toEqual([MAIL]);
  },
);

test('search ranks names, descriptions and parameters, in Chinese too', async () => {
  const hub = await sandbox({
    mcpServers: { files: official('filesystem', '~'), memory: official('memory'), up: UPSTREAM },
  }).stdio();
  const best = async (query) => {
    const [{ app, id, inputSchema }] = (await hub.discover({ query })).capabilities;
    return inputSchema && `${app}/${id}`;
  };
  const queries = [
    'rename or move a file',
    'create entity',
    'dryRun',
    '明天天气怎么样',
    'svg to png',
    'directroy tree',
  ];
  expect(await Promise.all(queries.map(best))).toEqual([
    'files/move_file',
    'memory/create_entities',
    'files/edit_file',
    'up/查询天气',
    'images/render',
    'files/directory_tree',
  ]);
  expect((await hub.discover({ query: 'file' })).capabilities).toHaveLength(5);
});

test("the hub's tool list stays under 4 KB with 500 apps", async () => {
  const mcpServers = Object.fromEntries(
    Array.from({ length: 500 }, (_, n) => [
      `server number ${n}`,
      { ...UPSTREAM, description: '很长的描述'.repeat(20) },
    ]),
  );
  const listed = await (await sandbox({ mcpServers }).stdio()).client.listTools();
  expect(Buffer.byteLength(JSON.stringify(listed))).toBeLessThan(4000);
  expect(listed.tools[0].description).toMatch(/server-number-0, .* and \d+ more/);
});
