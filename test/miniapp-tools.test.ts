import { expect, test } from 'vitest';
import { MAIL, mailApp } from './support/mail.js';
import { inside, miniAppSandbox } from './support/miniapp.js';

test("a Mini App's gated call waits in the inbox under its name, and then runs", async () => {
  const box = miniAppSandbox({ toolAccess: ['call'] }, { apps: [mailApp()] });
  const server = await box.serve();
  const agent = await server.connect('probe');
  const result = inside(agent, ({ context, input }) => context.tool.call('mcp__mail__send', input), MAIL);
  await expect
    .poll(server.waiting)
    .toMatchObject([{ appId: 'mail', client: 'Mini App probe', payload: MAIL }]);
  await server.approve((await server.waiting())[0].id);
  expect((await result).value).toMatchObject({
    kind: 'mcp',
    isError: false,
    content: [{ text: `Sent to ${MAIL.to}.` }],
  });
});
