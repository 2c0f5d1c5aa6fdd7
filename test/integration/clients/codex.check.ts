import { expect, test } from 'vitest';
import { MAIL, mailSandbox } from '../../support/mail.js';
import { AGENT_TOKEN } from '../../support/sandbox.js';
import { connectCodex } from './codex.js';
import { stdioEntry, TRANSPORTS } from './launch.js';

test.for(TRANSPORTS)('a gated call from Codex waits, then runs once (%s)', async (transport) => {
  const box = mailSandbox();
  const server = await box.serve();
  const agent = await connectCodex(
    transport === 'stdio'
      ? stdioEntry(box, 'mail')
      : { url: `${server.url}/apps/mail/mcp`, http_headers: { Authorization: `Bearer ${AGENT_TOKEN}` } },
  );

  const { status, runId } = await agent.invoke('send', MAIL);
  expect(status).toBe('needs-approval');
  expect(await server.request(runId)).toMatchObject({ capabilityId: 'send', payload: MAIL });
  expect(box.outbox()).toEqual([]);

  expect((await server.approve(runId)).status).toBe(200);
  const sent = { status: 'success', text: `Sent to ${MAIL.to}.`, runId };
  expect(await agent.wait(runId)).toMatchObject(sent);
  expect(await agent.wait(runId)).toMatchObject(sent);
  expect(box.outbox()).toEqual([MAIL]);
});
