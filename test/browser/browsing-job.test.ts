import { text } from 'node:stream/consumers';
import { expect, inject } from 'vitest';
import { browserTest } from '../support/browser.js';
import { CHROMIUM_ARGS } from '../support/chromium-args.js';
import { personAtConsole, recipe } from '../support/recipes.js';
import { sandbox } from '../support/sandbox.js';
import { SLOW } from '../support/tags.js';
import { listening, playwrightServer } from '../support/upstreams.js';

const PAGES = {
  '/': '<form action="/search"><input name="q" aria-label="Search"></form><a href="/help">Help</a>',
  '/help': '<h1>Delivery takes two days</h1>',
  '/search': '<a href="/kettle">Steel kettle</a>',
  '/kettle': `<form action="/checkout"><select name="size" aria-label="Size"><option>Small<option>Large</select>
    <button>Buy</button></form>`,
  '/checkout': `<form action="/order" method="post"><input name="name" aria-label="Name">
    <input name="town" aria-label="Town"><input type="checkbox" name="terms" aria-label="Terms"><button>Order</button></form>`,
  '/order': '<h1>Thank you</h1>',
};

browserTest('a job of twenty steps on your own site asks once, for a script', SLOW, async () => {
  const orders = [];
  const { url } = await listening(async (request, response) => {
    if (request.method === 'POST') orders.push(await text(request));
    response.setHeader('content-type', 'text/html');
    response.end(`<title>Shop</title>${PAGES[request.url.split('?')[0]] ?? ''}`);
  });
  const box = sandbox();
  const launchOptions = {
    executablePath: inject('chromium').path,
    args: CHROMIUM_ARGS,
    chromiumSandbox: false,
  };
  const settings = box.write('playwright.json', {
    browser: { browserName: 'chromium', launchOptions },
    timeouts: { action: 60_000 },
  });
  box.write('mcp.config.json', {
    apps: [],
    mcpServers: { browser: playwrightServer('--config', settings) },
    rules: JSON.parse(recipe('Testing a site').replace('localhost:3000', new URL(url).host)),
  });
  const [asked, agent] = await Promise.all([personAtConsole(box), box.stdio()]);
  let steps = 0;
  const step = async (name, parameters = {}) => {
    steps++;
    const result = await agent.result(`browser_${name}`, parameters, { app: 'browser' });
    expect(result.isError, JSON.stringify(result)).toBeFalsy();
    return JSON.stringify(result);
  };
  let page = '';
  const look = async () => {
    page = await step('snapshot');
  };
  /** An agent names an element by the reference that the last snapshot gave it. */
  const the = (element) => ({
    element,
    target: new RegExp(`"${element}\\\\"[^\\\\]*?ref=(\\w+)`).exec(page)[1],
  });
  const field = (name, type, value) => ({ name, type, value, target: the(name).target });

  await step('navigate', { url });
  await look();
  await step('click', the('Help'));
  await step('navigate_back');
  await look();
  await step('type', { ...the('Search'), text: 'kettle' });
  await step('press_key', { key: 'Enter' });
  await look();
  await step('click', the('Steel kettle'));
  await look();
  await step('select_option', { ...the('Size'), values: ['Large'] });
  await step('click', the('Buy'));
  await look();
  await step('fill_form', {
    fields: [
      field('Name', 'textbox', 'Ada'),
      field('Town', 'textbox', 'Leeds'),
      field('Terms', 'checkbox', 'true'),
    ],
  });
  await step('click', the('Order'));
  await step('wait_for', { text: 'Thank you' });
  expect(await step('evaluate', { function: '() => location.pathname' })).toContain('/order');
  await step('take_screenshot', { type: 'png', scale: 'css', fullPage: true });
  await step('console_messages', { level: 'error' });
  await step('close');

  expect(steps).toBe(20);
  expect(orders).toEqual(['name=Ada&town=Leeds&terms=on']);
  expect(asked.map(({ capabilityId }) => capabilityId)).toEqual(['browser_evaluate']);
});
