import { expect } from 'vitest';
import { browserTest, button, consoleSandbox, see } from '../support/browser.js';
import { change, loopbackMarket, openFrame, pack, succeed } from '../support/framed-apps.js';
import { SLOW } from '../support/tags.js';

browserTest(
  'an app goes from create through a market to uninstall, under a gateway that keeps running',
  SLOW,
  async () => {
    const box = consoleSandbox({ apps: [] });
    const market = await loopbackMarket(box);
    const gateway = await box.serve();
    const browser = await box.signIn();
    const { page, visit } = browser;
    const edit = (file, from, to) =>
      box.write(`parrot/${file}`, box.read(`parrot/${file}`).replaceAll(from, to));

    async function use(heading) {
      const agent = await gateway.connect('parrot');
      expect(await agent.invoke('echo', { text: heading })).toMatchObject({
        status: 'success',
        text: heading,
      });
      const frame = await openFrame(browser, 'parrot');
      await see(frame.getByRole('heading'), heading);
      await frame.getByLabel('Text').fill('Pieces of eight');
      await button(frame, 'Echo').click();
      await see(frame.getByRole('status'), 'Pieces of eight');
      return frame;
    }
    const withStorage = (frame, method, ...args) =>
      frame.evaluate(`import(new URL('gatehouse-ui.js', location.href).href)
      .then(({ createAppClient }) => createAppClient().storage.${method}(...${JSON.stringify(args)}))`);

    await succeed(box, 'app', 'create', box.path('parrot'), '--kind', 'static');
    await market.publish(await pack(box, box.path('parrot')));
    await succeed(box, 'app', 'install', 'parrot');
    await withStorage(await use('parrot'), 'put', 'word', 'cracker');

    edit('sitoo-app.json', '"version": "1.0.0"', '"version": "1.1.0"');
    edit('payload/index.html', '</h1>', ', second edition</h1>');
    await market.publish(await pack(box, box.path('parrot')));
    await visit('/market');
    await change(page, 'Update');
    await use('second edition');

    expect(await succeed(box, 'app', 'rollback', 'parrot')).toContain('1.0.0');
    const frame = await use('parrot');
    expect(await frame.getByRole('heading').textContent()).not.toContain('second edition');
    expect(await withStorage(frame, 'get', 'word')).toMatchObject({ value: 'cracker' });

    const agent = await gateway.connect('parrot');
    await succeed(box, 'app', 'uninstall', 'parrot');
    // The gateway refuses the call or the address, by whether it has heard of the change yet.
    const late = await agent
      .invoke('echo', { text: 'Too late' })
      .catch(({ message }) => ({ status: 'error', text: message }));
    expect(late).toMatchObject({ status: 'error', text: expect.stringContaining('parrot') });
    await button(page, 'Reload').click();
    await see(page.getByRole('alert'), 'parrot');
    expect(box.query('select appId, key from records')).toEqual([{ appId: 'parrot', key: 'word' }]);
  },
);
