import { expect } from 'vitest';
import { browserTest, button, consoleSandbox, see } from '../support/browser.js';
import { frameIn, installFile, openFrame, testPackage } from '../support/framed-apps.js';
import { SLOW } from '../support/tags.js';

async function framed() {
  const box = consoleSandbox({ apps: [] });
  await installFile(box, await testPackage(box, 'guest'));
  const browser = await box.signIn();
  return { ...browser, box, frame: await openFrame(browser, 'guest') };
}

const failure = (code, action = 'none', retryable = false) => ({
  name: 'AppSdkError',
  code,
  action,
  retryable,
});

browserTest('a write names the revision that it replaces', async () => {
  const { frame } = await framed();
  const steps = await frame.evaluate(async () => {
    const { storage } = client;
    return [
      await storage.get('a'),
      await storage.put('a', { n: 1 }),
      await failureOf(storage.put('a', 'as if new')),
      await storage.put('a', null, 1),
      await failureOf(storage.delete('a', 1)),
      await storage.get('a'),
      await storage.delete('a', 2),
      await storage.put('a', 'again'),
      await failureOf(storage.put('a', 'from before the deletion', 1)),
    ];
  });
  const stale = failure('STALE_RECORD', 'resolve-conflict');
  const record = (value, revision) => ({ key: 'a', value, revision });
  expect(steps).toEqual([
    null,
    record({ n: 1 }, 1),
    stale,
    record(null, 2),
    stale,
    record(null, 2),
    null,
    record('again', 3),
    stale,
  ]);
});

browserTest('storage has limits, and lists by pages', async () => {
  const { frame, box } = await framed();
  const put = (key, bytes, revision) =>
    frame.evaluate(
      ([key, bytes, revision]) => failureOf(client.storage.put(key, 'x'.repeat(bytes - 2), revision)),
      [key, bytes, revision],
    );
  const fill = (count, bytes) => {
    box.query("delete from records where key != 'first'");
    box.query(
      `with recursive n(i) as (select 1 union all select i + 1 from n where i < ${count})
       insert into records (scope, "appId", key, value, revision, bytes)
       select scope, "appId", 'filler/' || i, '0', 1, ${bytes} from n, records`,
    );
  };
  const over = failure('LIMIT_EXCEEDED');
  expect([await put('first', 16_385), await put('first', 16_384), await put('', 2)]).toEqual([
    over,
    'no failure',
    failure('INVALID_PARAMETERS'),
  ]);

  fill(510, 16_384);
  expect([await put('last', 16_384), await put('more', 2)]).toEqual(['no failure', over]);
  fill(998, 1);
  expect([await put('last', 2), await put('more', 2), await put('last', 3, 1)]).toEqual([
    'no failure',
    over,
    'no failure',
  ]);

  const keys = await frame.evaluate(async () => {
    const all = [];
    let cursor: string | undefined;
    do {
      const { records, nextCursor } = await client.storage.list({ prefix: 'filler/', cursor });
      all.push(...records.map(({ key }) => key));
      cursor = nextCursor;
    } while (cursor);
    return all;
  });
  expect([keys.length, new Set(keys).size]).toEqual([998, 998]);
});

browserTest('a flood of requests is capped, and each gets an answer', SLOW, async () => {
  const { frame, page } = await framed();
  let sent = 0;
  let release = () => undefined;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route('**/frame/requests', (route) => {
    sent++;
    return released.then(() => route.continue());
  });
  const last = await frame.evaluate(() => {
    window.flood = Array.from({ length: 100 }, () => failureOf(client.storage.get('a')));
    return flood.at(-1);
  });
  expect(last).toEqual(failure('TOO_MANY_REQUESTS', 'none', true));
  await expect.poll(() => sent).toBe(3);
  release();
  const outcomes = await frame.evaluate(() => Promise.all(flood));
  expect(outcomes.filter((outcome) => outcome === 'no failure')).toHaveLength(67);
});

browserTest('a failure says what to do about it', SLOW, async () => {
  const { frame, page, box } = await framed();
  const read = (from) => from.evaluate(() => failureOf(client.storage.get('a')));
  await page.route('**/frame/requests', (route) => route.abort());
  expect(await read(frame)).toEqual(failure('OFFLINE', 'none', true));
  expect(await frame.evaluate(() => failureOf(client.invoke('echo', { text: 'Hi' })))).toEqual(
    failure('OUTCOME_UNKNOWN', 'query-task'),
  );
  await page.unrouteAll();

  await installFile(box, await testPackage(box, 'guest', { version: '1.1.0' }), 'update');
  expect(await read(frame)).toEqual(failure('APP_CHANGED', 'reload'));
  await see(page, 'This app has changed');
  await button(page, 'Reload').click();
  await expect.poll(() => frame.isDetached()).toBe(true);
  const reloaded = await frameIn(page, 'guest');
  expect(await reloaded.evaluate(() => client.platform.getCapabilities())).toMatchObject({
    version: '1.1.0',
  });

  await reloaded.evaluate(() => client.dispose());
  expect(await read(reloaded)).toEqual(failure('DISPOSED'));
});
