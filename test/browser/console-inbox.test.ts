import { expect } from 'vitest';
import {
  browserTest,
  button,
  consoleSandbox,
  inBackground,
  PHONE,
  see,
  whenReady,
} from '../support/browser.js';
import { MAIL } from '../support/mail.js';
import { SLOW } from '../support/tags.js';
import { UPSTREAM } from '../support/upstreams.js';

const payloadOf = (page) => page.getByRole('region', { name: 'Payload' });
const mailTo = (name) => ({ to: `${name}@example.com`, body: 'Hello' });

async function inboxWith(app, capability, payloads, options = {}) {
  const box = consoleSandbox();
  const agent = await box.stdio(app);
  const ids = [];
  for (const payload of payloads) ids.push((await agent.invoke(capability, payload)).runId);
  return { box, agent, ids, ...(await box.signIn(options)) };
}

browserTest('on a phone, a denial and its reason reach the call that is being held', async () => {
  const { box, agent, page } = await inboxWith('mail', 'send', [], { viewport: PHONE });
  const call = inBackground(agent.invoke('send', MAIL));
  await page.getByRole('link', { name: /mail \/ send/ }).click();
  await button(page, 'Deny…').click();
  await page.getByLabel('Reason for the agent').fill('Wrong address');
  await button(page, 'Deny request').click();
  expect(await call).toMatchObject({
    error: { code: 'DENIED' },
    text: expect.stringContaining('Wrong address'),
  });
  await see(page, 'Denied');
  expect(box.outbox()).toEqual([]);

  inBackground(agent.invoke('send', MAIL));
  await page.getByRole('link', { name: 'Next request' }).click();
  await see(page, 'It was denied.');
});

browserTest('markup, terminal escapes and overrides are shown as inert, visible text', async () => {
  const note = '<img src=x onerror=alert(1)><b>bold</b> \u001b[2J photo\u202egnp.exe';
  const payload = { note, 'k\u200bey\n': 'typed \\u{202E}', text: '1', number: 1, fake: '[]', list: [] };
  const { page } = await inboxWith('courier', 'ship', [payload]);
  const shown = '<img src=x onerror=alert(1)><b>bold</b> \\u{1B}[2J photo\\u{202E}gnp.exe';
  await see(payloadOf(page), shown);
  expect(await payloadOf(page).locator('mark').allTextContents()).toEqual([
    '\\u{1B}',
    '\\u{202E}',
    '\\u{200B}',
    '\\n',
  ]);
  expect(await payloadOf(page).locator('.string').allTextContents()).toEqual([
    shown,
    'typed \\u{202E}',
    '1',
    '[]',
  ]);
  expect(await payloadOf(page).locator('.literal, .nothing').allTextContents()).toEqual(['1', 'empty list']);

  await button(page, 'Approve').click();
  await see(page.locator('.reply'), shown);
  expect(await page.locator('main img, main b').count()).toBe(0);
  const everything = await page.content();
  expect(['\u001b', '\u202e', '\u200b'].filter((hidden) => everything.includes(hidden))).toEqual([]);
});

browserTest('a payload of 10,000 files is fetched once, and all of it can be reached', SLOW, async () => {
  const files = Array.from({ length: 10_000 }, (_, index) => ({
    from: `in/file-${index}.txt`,
    bytes: index,
  }));
  const { page, agent } = await inboxWith('courier', 'ship', []);
  const fetched = [];
  page.on(
    'request',
    (request) => /\/api\/approvals\/\w+$/.test(request.url()) && fetched.push(request.url()),
  );
  inBackground(agent.invoke('ship', { files, letter: `${'word '.repeat(2000)}the very end` }));
  await see(page, '9,950 more rows not shown');
  await page.getByLabel('Find in the rows').fill('file-9999.');
  await see(page, 'in/file-9999.txt');
  await button(page, 'Show all 10,012').click();
  await see(payloadOf(page), 'the very end');

  inBackground(agent.invoke('ship', { note: 'second' }));
  await page.getByRole('link', { name: /second/ }).click();
  await see(payloadOf(page), 'second');
  await page.keyboard.press('k');
  await page.locator('.reveal button', { hasText: 'Show all 10,000' }).click();
  await expect.poll(() => page.locator('tbody tr').count()).toBe(10_000);
  expect(fetched).toHaveLength(2);
});

browserTest("a task's page fetches the payload once, however often it is refreshed", SLOW, async () => {
  const { agent, ids, page, visit } = await inboxWith('mail', 'send', [MAIL]);
  const answers = [];
  page.on('response', (response) => response.url().includes('/api/tasks/') && answers.push(response.json()));
  await visit(`/tasks/${ids[0]}`);
  await see(page, 'Cancel task');
  await agent.invoke('gatehouse.cancel', { task: ids[0] });
  await see(page, 'Nothing was run.');
  await see(payloadOf(page), MAIL.to);
  const [first, ...later] = await Promise.all(answers);
  expect(first.payload).toEqual(MAIL);
  expect(new Set(later.map(({ payload }) => payload))).toEqual(new Set([undefined]));
});

browserTest('nothing is approved, alone or with others, while a part of it is folded away', async () => {
  const long = (name) => ({ ...mailTo(name), body: `${'Hello. '.repeat(1000)}P.S. for ${name}` });
  const { box, page } = await inboxWith('mail', 'send', ['a', 'b'].map(long));
  await button(page, 'Show the rest first').waitFor();
  expect(await button(page, 'Approve').count()).toBe(0);
  await button(page, 'Show the rest first').click();
  await see(payloadOf(page), 'P.S. for a');
  await whenReady(page);

  await page.getByLabel('Select all').check();
  await button(page, 'Review 2 together').click();
  const dialog = page.getByRole('dialog');
  await button(dialog, 'Show the rest first').click();
  await see(dialog, 'P.S. for b');
  expect(box.outbox()).toEqual([]);
  await button(dialog, 'Approve 2 requests').click();
  await expect.poll(() => box.outbox().length).toBe(2);
});

browserTest('approving several runs those that were shown, and none that came later', async () => {
  const { box, agent, page } = await inboxWith('mail', 'send', ['a', 'b', 'c'].map(mailTo));
  await page.getByLabel('Select all').check();
  await page.getByLabel('Select mail/send').nth(1).uncheck();
  await button(page, 'Review 2 together').click();
  const dialog = page.getByRole('dialog');
  await see(dialog, 'c@example.com');
  inBackground(agent.invoke('send', mailTo('late')));
  await expect.poll(() => page.title()).toContain('(4)');
  await button(dialog, 'Approve 2 requests').click();
  await see(dialog, 'Sent to a@example.com.');
  await see(dialog, 'Sent to c@example.com.');
  expect(
    box
      .outbox()
      .map(({ to }) => to)
      .sort(),
  ).toEqual(['a@example.com', 'c@example.com']);
  await expect.poll(() => page.title()).toContain('(2)');
});

browserTest(
  'the keyboard moves, approves and denies, and a second press meets no other request',
  async () => {
    const { box, agent, ids, page } = await inboxWith('mail', 'send', ['a', 'b', 'c'].map(mailTo));
    const press = (key) => page.keyboard.press(key);
    await whenReady(page);
    await press('?');
    await see(page.getByRole('dialog'), 'Approve what is shown');
    await press('Shift+A');
    await press('Escape');
    await press('j');
    await see(payloadOf(page), 'b@example.com');
    await whenReady(page);
    await press('Shift+A');
    await see(page, 'Sent to b@example.com.');
    await press('Shift+A');

    await press('j');
    await whenReady(page);
    await press('d');
    await page.getByLabel('Reason for the agent').pressSequentially('Ask Jo');
    await press('Enter');
    expect((await agent.wait(ids[2])).text).toContain('"Ask Jo"');
    await see(page.locator('.request-row'), 'Denied');
    await press('c');
    await expect.poll(() => page.locator('.request-row').count()).toBe(1);
    expect(box.outbox()).toEqual([mailTo('b')]);
    await press('2');
    await page.getByRole('heading', { name: 'Apps', exact: true }).waitFor();
  },
);

browserTest('a request that has just appeared, or meets somebody typing, is not approved', async () => {
  const { agent, page } = await inboxWith('mail', 'send', []);
  const decisions = [];
  page.on('request', (request) => request.method() === 'POST' && decisions.push(request.url()));
  await see(page, 'Nothing is waiting');
  // Done inside the page, so that a slow machine cannot make the click late.
  const pounced = page.evaluate(
    () =>
      new Promise((resolve) => {
        new MutationObserver((_changes, observer) => {
          const approve = document.querySelector('.approve');
          if (!approve) return;
          observer.disconnect();
          approve.click();
          dispatchEvent(new KeyboardEvent('keydown', { key: 'A', shiftKey: true }));
          resolve(undefined);
        }).observe(document.body, { childList: true, subtree: true });
      }),
  );
  inBackground(agent.invoke('send', MAIL));
  await pounced;
  await whenReady(page);
  await page.evaluate(() => {
    for (const key of 'see A') dispatchEvent(new KeyboardEvent('keydown', { key, shiftKey: key === 'A' }));
  });
  inBackground(agent.invoke('send', mailTo('next')));
  await see(page, 'next@example.com');
  await see(payloadOf(page), MAIL.to);
  expect(decisions).toEqual([]);
});

browserTest('a request that arrives behind another window is announced, without its payload', async () => {
  const { agent, page } = await inboxWith('mail', 'send', []);
  await page.addInitScript(() => {
    document.hasFocus = () => false;
    window.announced = [];
    window.Notification = class {
      static permission = 'default';
      static async requestPermission() {
        Notification.permission = 'granted';
        return 'granted';
      }
      constructor(title, { body }) {
        window.announced.push(`${title}: ${body}`);
      }
    };
  });
  await page.reload();
  await see(page, 'Nothing is waiting');
  await button(page, 'Notify me').click();
  inBackground(agent.invoke('send', MAIL));
  await expect
    .poll(() => page.evaluate('announced'))
    .toEqual(['Approval needed: MCP: test-client-2.x 1.0.0 asks for mail/send']);
});

browserTest(
  'a remembered approval lets the next call through, until the tool changes or it is revoked',
  SLOW,
  async () => {
    const box = consoleSandbox({ apps: [], mcpServers: { up: UPSTREAM } });
    const agent = await box.stdio('up');
    const { page, visit } = await box.signIn();
    const first = inBackground(agent.invoke('write'));
    await page.getByLabel('Remember the approval').selectOption('Always allow this capability');
    await button(page, 'Approve').click();
    expect((await first).status).toBe('success');
    expect((await agent.invoke('write')).status).toBe('success');

    box.write('description', 'Write a note, and mail it.');
    inBackground(agent.invoke('announce'));
    await page.getByRole('link', { name: 'Next request' }).click();
    await button(page, 'Approve').click();
    await expect
      .poll(async () => (await agent.discover({ id: 'write' })).capabilities[0].permission)
      .toBe('ask');
    const changed = inBackground(agent.invoke('write'));
    await page.getByRole('link', { name: 'Next request' }).click();
    await see(page.locator('.notice', { hasText: 'changed since you allowed it' }), 'Write a note.');
    await whenReady(page);
    for (const key of 'rrr') await page.keyboard.press(key);
    expect(await page.getByLabel('Remember the approval').inputValue()).toBe('always');
    await button(page, 'Approve').click();
    await changed;

    await visit('/apps/up');
    const capability = page.locator('summary', { has: page.getByText('write', { exact: true }) });
    await see(capability, 'Allowed');
    await button(page, 'Revoke').click();
    await see(capability, 'Asks first');
    expect((await box.json('rules')).rules).toEqual([]);
  },
);
