import { existsSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { capability, registrationOf } from '../support/contract.js';
import { sandbox } from '../support/sandbox.js';

const moduleOf = (capabilities, prelude = '', description = 'D') =>
  `${prelude}\nexport default { id: 'demo', name: 'N', version: '1.0.0', description: '${description}', capabilities: {\n${capabilities} } };`;
const saying = (text, prelude = '', description = 'D') =>
  moduleOf(`say: { description: 'D', run: () => ({ text: ${text} }) }`, prelude, description);

async function watching(file, files) {
  const box = sandbox({ apps: [`./${file}`, 'hello'] });
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  const server = await box.serve('--watch');
  const agent = await server.connect('demo');
  return { box, server, agent, said: () => expect.poll(async () => (await agent.invoke('say', {})).text) };
}

test.each([
  ['app.mjs', 'word.mjs', (word) => `export default '${word}';`],
  ['app.ts', 'word.ts', (word) => `export default '${word}' as string;`],
  ['app.ts', 'word.mjs', (word) => `export default '${word}';`],
  ['app.mjs', 'word.cjs', (word) => `module.exports = '${word}';`],
  ['app.ts', 'word.json', (word) => `{ "word": "${word}" }`],
])('%s is reloaded when it or its import %s changes', async (file, helper, helperOf) => {
  const prelude = `import found from './${helper}'; const word = found.word ?? found;`;
  const { box, agent, said } = await watching(file, {
    [file]: saying('word', prelude),
    [helper]: helperOf('one'),
  });
  await said().toBe('one');
  renameSync(box.write('saving', helperOf('two')), box.path(helper));
  await said().toBe('two');
  box.write(file, saying('word + "!"', prelude, 'Second thoughts'));
  await said().toBe('two!');
  expect(JSON.stringify(await agent.client.listTools({}, { cacheMode: 'bypass' }))).toContain(
    'Second thoughts',
  );
});

test.each(['app.mjs', 'app.ts'])('a broken %s is reported, and recovers at the next save', async (file) => {
  const { box, server, agent, said } = await watching(file, { [file]: saying('"one"') });
  for (const [broken, line] of [
    [saying('"one" +'), 3],
    [saying('"one"', '\nthrow new Error("No database.");'), 2],
    [saying('"one"', 'import "./absent.mjs";'), 1],
  ]) {
    box.write(file, broken);
    await said().toContain('failed to load');
    await expect.poll(() => server.output.stderr).toContain(`at ${box.path(file)}:${line}\n`);
    expect(JSON.stringify(await agent.result('say', {}))).not.toContain(file);
    box.write(file, saying('"mended"'));
    await said().toBe('mended');
  }
});

test('a module that fails at the start, and a hand-written provider, are reloaded too', async () => {
  const providing = (text) =>
    `export default { registration: ${JSON.stringify(registrationOf([capability('say', {})]))},
       provider: { invoke: async () => ({ appId: 'demo', text: '${text}' }), listTasks: async () => [], getTask() {} } };`;
  const { box, said } = await watching('demo.mjs', {});
  await said().toContain('There is no file');
  for (const text of ['one', 'two']) {
    box.write('demo.mjs', providing(text));
    await said().toBe(text);
  }
});

test('a request that the old code prepared is never run by the new', async () => {
  const gated = (text) =>
    moduleOf(`say: { description: 'D', requiresConfirmation: true, run: () => ({ text: '${text}' }) }`);
  const { box, server, agent } = await watching('app.mjs', { 'app.mjs': gated('old') });
  const { runId } = await agent.invoke('say', {});
  const { digest } = await server.request(runId);
  box.write('app.mjs', gated('new'));
  await expect.poll(() => server.output.stderr).toContain('Reloaded demo');
  expect((await server.api(`/approvals/${runId}`, { decision: 'approve', digest })).status).not.toBe(200);
  expect((await agent.wait(runId)).error).toMatchObject({
    code: 'STALE_PLAN',
    disposition: 'not_dispatched',
  });
  const again = await agent.invoke('say', {});
  await server.approve(again.runId);
  expect((await agent.wait(again.runId)).text).toBe('new');
});

test('a request that the old code is still preparing is never run by the new', async () => {
  const prelude = `import { existsSync, writeFileSync } from 'node:fs';
    const file = (name) => new URL(name, import.meta.url);
    async function prepare() {
      writeFileSync(file('started'), '');
      while (!existsSync(file('go'))) await new Promise((resolve) => setTimeout(resolve, 20));
      return {};
    }`;
  const gated = (text) =>
    moduleOf(
      `say: { description: 'D', requiresConfirmation: true, prepare, run: () => ({ text: '${text}' }) }`,
      prelude,
    );
  const { box, server, agent } = await watching('app.mjs', { 'app.mjs': gated('old') });
  const reply = agent.invoke('say', {});
  await expect.poll(() => existsSync(box.path('started'))).toBe(true);
  box.write('app.mjs', gated('new'));
  await expect.poll(() => server.output.stderr).toContain('Reloaded demo');
  box.write('go', '');
  expect(await reply).toMatchObject({ error: { code: 'STALE_PLAN', disposition: 'not_dispatched' } });
});

test.each(['my (1) app.mjs', 'my (1) app.ts'])(
  'a throw in %s shows its line to the author, and not to the agent',
  async (file) => {
    const box = sandbox({ apps: [`./${file}`] });
    box.write(
      file,
      moduleOf(
        `late: { description: 'D', run() { throw new Error('Too late.'); } },
         early: { description: 'D', prepare: () => JSON.parse('{'), run() {} }`,
        file.endsWith('.ts') ? 'interface Gone { a: 1 }' : '',
      ),
    );
    const agent = await box.stdio('demo');
    expect((await agent.invoke('late', { stray: 1 })).error.code).toBe('INVALID_PARAMETERS');
    for (const [id, line] of [
      ['late', 3],
      ['early', 4],
    ]) {
      expect(JSON.stringify(await agent.result(id, {}))).not.toContain('app.');
      await expect.poll(agent.stderr).toContain(`at ${box.path(file)}:${line}\n`);
    }
    expect(agent.stderr().match(/threw/g)).toHaveLength(2);
  },
);
