import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { browserTest, button, inBackground, see, withConsole } from '../support/browser.js';
import { frameIn, installFile, openFrame, review, succeed, testPackage } from '../support/framed-apps.js';
import { CONTRACTS, studio } from '../support/image-providers.js';
import { solid } from '../support/image-server.js';
import { listening } from '../support/upstreams.js';

const png = await solid().png().toBuffer();

/** The page of `guest`, which may generate images, beside other installed apps that may not. */
async function framed({ others = [], flags } = {}) {
  const { provider, box } = await studio('openai', () => [200, CONTRACTS.openai.success(png)], {
    console: { open: false },
  });
  for (const id of ['guest', ...others])
    await installFile(box, await testPackage(box, id, { paints: id === 'guest' }));
  const browser = await withConsole(box).signIn({ flags });
  // The browser logs what it refuses, and these tests are about refusals.
  onTestFinished(() => browser.faults.splice(0));
  return { ...browser, box, provider, frame: await openFrame(browser, 'guest') };
}

/** A server that a page must not reach. It counts connections, so that one without a request shows too. */
async function outside() {
  const { server, url } = await listening((_request, response) => response.end());
  const seen = { connections: 0 };
  server.on('connection', () => seen.connections++);
  return { url, seen };
}

browserTest('a page reaches no server', async () => {
  const { frame, origin } = await framed();
  const { url, seen } = await outside();
  const reached = await frame.evaluate(
    async ([url, origin]) => {
      const loading = (target) =>
        new Promise((resolve, reject) =>
          Object.assign(target, { onload: resolve, onopen: resolve, onerror: reject }),
        );
      const add = (tag, properties) =>
        document.body.appendChild(Object.assign(document.createElement(tag), properties));
      for (const rel of ['preconnect', 'prefetch']) add('link', { rel, href: url });
      add('iframe', { src: url });
      add('a', { href: '#', ping: url }).click();
      navigator.sendBeacon(url);
      const ways = {
        fetch: () => fetch(url, { mode: 'no-cors' }),
        gateway: () => fetch(`${origin}/api/apps`, { mode: 'no-cors' }),
        socket: () => loading(new WebSocket(url.replace('http', 'ws'))),
        events: () => loading(new EventSource(url)),
        image: () => loading(add('img', { src: url })),
        script: () => loading(add('script', { src: url })),
        style: () => loading(add('link', { rel: 'stylesheet', href: url })),
        worker: () => loading(new Worker(URL.createObjectURL(new Blob([`fetch('${url}')`])))),
      };
      const outcomes = await Promise.allSettled(Object.values(ways).map(async (way) => way()));
      return Object.keys(ways).filter((_way, at) => outcomes[at].status === 'fulfilled');
    },
    [url, origin],
  );
  await frame.evaluate(() => client.invoke('echo', { text: 'time for a stray request to arrive' }));
  expect([reached, seen.connections]).toEqual([[], 0]);
});

browserTest('a page sends nothing over WebRTC', async () => {
  // Without the flag, no page sends anything on a machine that has only loopback.
  const { frame, open } = await framed({ flags: ['--allow-loopback-in-peer-connection'] });
  async function packetsFrom(target) {
    const socket = createSocket('udp4');
    const packets = [];
    socket.on('message', (packet) => packets.push(packet));
    await once(socket.bind(0, '127.0.0.1'), 'listening');
    onTestFinished(() => socket.close());
    await target.evaluate(async (port) => {
      try {
        // Relay only, so that the browser announces nothing on the local network.
        const iceServers = [{ urls: `turn:127.0.0.1:${port}`, username: 'test', credential: 'test' }];
        window.peer = new RTCPeerConnection({ iceServers, iceTransportPolicy: 'relay' });
        peer.createDataChannel('out');
        await peer.setLocalDescription();
      } catch {
        // A refusal is as good as silence.
      }
    }, socket.address().port);
    return packets;
  }
  await frame.evaluate(
    () =>
      new Promise((onload) =>
        document.body.append(
          Object.assign(document.createElement('iframe'), { srcdoc: 'Inner', onload: () => onload() }),
        ),
      ),
  );
  const sandboxed = [await packetsFrom(frame), await packetsFrom(frame.childFrames()[0])];
  // An ordinary page starts later and gets as far as a retry, so the silence above is not for lack of time.
  const ordinary = await packetsFrom(await open('about:blank'));
  await expect.poll(() => ordinary.length).toBeGreaterThan(1);
  expect(sandboxed.map((packets) => packets.length)).toEqual([0, 0]);
});

browserTest('a page cannot leave its frame, or show the console in it', async () => {
  const { frame, page, profile, origin } = await framed();
  const { url, seen } = await outside();
  const opened = await frame.evaluate((url) => {
    try {
      top.location = url;
    } catch {
      // The address of the console is checked below.
    }
    history.back();
    return window.open(url) !== null;
  }, url);
  expect(opened).toBe(false);

  let current = frame;
  for (const address of [url, `${origin}/`]) {
    await current.evaluate((to) => void setTimeout(() => location.assign(to)), address);
    await expect.poll(() => current.url()).toMatch(/^chrome-error:/);
    await button(page, 'Reload').click();
    await expect.poll(() => current.isDetached()).toBe(true);
    current = await frameIn(page, 'guest');
    await see(current, 'Ready');
  }
  expect([page.url(), profile.pages().length, seen.connections]).toEqual([`${origin}/#/open/guest`, 1, 0]);
  await see(page, 'Gatehouse never asks for an approval or a key there.');
});

browserTest("a page cannot read the console's credential, in its frame or in a tab", async () => {
  const { frame, page, open, origin } = await framed();
  const credential = await page.evaluate(() => localStorage.getItem('gatehouse.token'));
  const look = () =>
    [
      () => localStorage.length,
      () => parent.localStorage.length,
      () => document.cookie,
      () => indexedDB.open('x'),
    ].map((read) => {
      try {
        return read();
      } catch ({ name }) {
        return name;
      }
    });
  for (const target of [frame, await open(frame.url())])
    expect(await target.evaluate(look)).toEqual(Array(4).fill('SecurityError'));

  // The token in its address opens its own files, and nothing else.
  const token = new URL(frame.url()).pathname.split('/')[3];
  expect(frame.url()).not.toContain(credential);
  const asBearer = await fetch(`${origin}/api/approvals`, { headers: { authorization: `Bearer ${token}` } });
  expect(asBearer.status).toBe(401);
  await button(page, 'Sign out').click();
  await expect.poll(async () => (await fetch(`${origin}/frames/guest/${token}/index.html`)).status).toBe(401);
});

browserTest('a page cannot act as another app', async () => {
  const browser = await framed({ others: ['other'] });
  const other = await openFrame(browser, 'other');
  await other.evaluate(() => client.storage.put('secret', 'of other'));
  expect(await other.evaluate(() => failureOf(client.images.listTasks()))).toMatchObject({
    code: 'PERMISSION_REQUIRED',
  });

  const frame = await openFrame(browser, 'guest');
  const ask = (message) =>
    frame.evaluate(
      (message) =>
        new Promise((resolve) => {
          addEventListener('message', ({ data }) => resolve(data), { once: true });
          parent.postMessage(
            { gatehouse: 'request', id: '1', app: 'other', appId: 'other', ...message },
            '*',
          );
        }),
      message,
    );
  const answers = [
    await ask({ method: 'storage.get', params: { key: 'secret' } }),
    await ask({ method: 'platform.getCapabilities', params: {} }),
    await ask({ method: 'storage.get', params: { key: 'secret', appId: 'other' } }),
    await ask({ method: 'invoke', params: { capability: 'gatehouse.task' } }),
    await ask({ method: 'constructor', params: {} }),
  ];
  expect(answers).toMatchObject([
    { value: null },
    { value: { appId: 'guest' } },
    { error: { code: 'INVALID_PARAMETERS' } },
    { error: { code: 'UNKNOWN_CAPABILITY' } },
    { error: { code: 'CAPABILITY_UNAVAILABLE' } },
  ]);
  expect((await fetch(frame.url().replace('/guest/', '/other/'))).status).toBe(401);

  // A window that the console did not open for the app gets no hearing.
  const put = {
    gatehouse: 'request',
    id: '2',
    method: 'storage.put',
    params: { key: 'k', value: 1, revision: 0 },
  };
  await browser.page.evaluate(
    (message) =>
      new Promise((resolve) => {
        addEventListener('message', () => resolve(), { once: true });
        postMessage(message, '*');
      }),
    put,
  );
  expect(await frame.evaluate(() => client.storage.put('k', 2))).toEqual({ key: 'k', value: 2, revision: 1 });
});

browserTest('a page starts no paid image until a person approves it', async () => {
  const browser = await framed();
  const { frame, provider } = browser;
  const draw = (prompt = 'A fox') =>
    frame.evaluate((prompt) => client.invoke('draw', { prompt }, 'once'), prompt);
  const task = await draw();
  expect([task.status, (await draw()).id]).toEqual(['needs-approval', task.id]);
  await expect(draw('Another fox')).rejects.toThrow();
  const confirmed = await frame.evaluate(() =>
    failureOf(client.invoke('draw', { prompt: 'A fox', confirmed: true })),
  );
  expect(confirmed).toMatchObject({ code: 'INVALID_PARAMETERS' });

  const tab = await review(browser);
  await frame.locator('body').press('Shift+A');
  expect(await frame.evaluate((id) => client.images.getTask(id), task.id)).toMatchObject({
    status: 'needs-approval',
  });
  expect(provider.requests).toEqual([]);

  await button(tab, 'Approve').click();
  const done = await frame.evaluate(
    (id) =>
      new Promise((resolve) =>
        client.images.watchTask(id, (now) => now.status === 'completed' && resolve(now)),
      ),
    task.id,
  );
  expect([provider.requests.length, done.artifacts.length]).toEqual([1, 1]);
  expect(JSON.stringify(done)).not.toContain(browser.box.dir);
});

browserTest('a page has only a few requests waiting, and leaves room for others', async () => {
  const { frame, page, box } = await framed();
  const draw = (at) => frame.evaluate((at) => client.invoke('draw', { prompt: `Fox ${at}` }, `id-${at}`), at);
  const tasks = await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map(draw));
  await expect(draw(8)).rejects.toThrow("At most 8 requests of an app's page");
  expect(await frame.evaluate(() => failureOf(client.invoke('draw', { prompt: 'No id' })))).toMatchObject({
    code: 'LIMIT_EXCEEDED',
    retryable: true,
  });
  expect((await draw(0)).id).toBe(tasks[0].id);

  await succeed(box, 'deny', tasks[0].id);
  expect((await draw(8)).status).toBe('needs-approval');
  const agent = await box.stdio('guest');
  inBackground(agent.invoke('draw', { prompt: 'For an agent' }));
  await see(page, 'Review 9 requests');
});
