import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { expect } from 'vitest';
import { listening } from './upstreams.js';

export const PAINT = 'sitoo_image:generate';
export const STYLE = 'Thick black lines.';
export const FILES = { 'index.html': '<p>Hello</p>', 'styles/bold.md': STYLE };

export const hashOf = (content) => createHash('sha256').update(content).digest('hex');

const capability = (id, properties, extra = {}) => ({
  id,
  name: id,
  aliases: [],
  description: `The ${id} capability.`,
  inputSchema: { type: 'object', properties },
  examples: [],
  permissions: [],
  requiresTask: false,
  requiresConfirmation: false,
  ...extra,
});

/** A `sitoo-app.json`. Its description names its version, so that a client can tell which one is active. */
export function projectOf({ id = 'demo', version = '1.0.0', paints = false, configuration } = {}) {
  const text = { type: 'string' };
  return {
    app: {
      manifest: {
        id,
        name: 'Demo',
        version,
        sdkRange: '>=0.0.1 <1.0.0',
        aiRuntime: 'none',
        permissions: paints ? [PAINT] : [],
        ui: { entry: 'index.html' },
      },
      invocation: {
        contractVersion: 1,
        appId: id,
        name: 'Demo',
        version,
        description: 'A demo.',
        uiEntry: 'index.html',
        help: '',
        capabilities: [
          capability('echo', { text }, { description: `Echo of ${version}.` }),
          capability('confirm', { text }, { requiresConfirmation: true }),
          ...(paints
            ? [capability('paint', { prompt: text, resources: { type: 'array', items: text } })]
            : []),
        ],
      },
      configuration,
    },
    bindings: { echo: 'text.echo', confirm: 'text.echo', ...(paints && { paint: 'images.generate' }) },
    resourcePacks: [
      {
        contractVersion: 1,
        id: 'styles',
        version: '2.0.0',
        targetAppId: id,
        appVersionRange: '^1.0.0',
        name: 'Styles',
        description: '',
        industries: [],
        license: 'MIT',
        resources: [
          { id: 'bold', kind: 'style', path: 'styles/bold.md', sha256: hashOf(STYLE), license: 'MIT' },
        ],
      },
    ],
  };
}

export function writeProject(box, folder, project = projectOf(), files = FILES) {
  box.write(`${folder}/sitoo-app.json`, project);
  for (const [path, content] of Object.entries(files)) box.write(`${folder}/payload/${path}`, content);
}

export function declarationOf(options = {}) {
  const files = Object.entries(FILES).map(([path, text]) => [
    path,
    { bytes: text.length, sha256: hashOf(text) },
  ]);
  const declared = { formatVersion: 1, execution: 'static-platform', ...projectOf(options) };
  return JSON.parse(JSON.stringify({ ...declared, files: Object.fromEntries(files) }));
}

/** A `.spkg` as another tool might make it. An entry is its content, or that and its ZIP options. */
export function archiveOf(declared = declarationOf(), entries = {}) {
  const all = Object.entries({ 'package.json': JSON.stringify(declared), ...FILES, ...entries })
    .filter(([, entry]) => entry !== undefined)
    .map(([path, entry]) => {
      const [content, options = {}] = Array.isArray(entry) ? entry : [entry];
      return [path, [Buffer.from(content), options]];
    });
  return Buffer.from(zipSync(Object.fromEntries(all), { mtime: new Date(2020, 0) }));
}

/** A small archive whose page unpacks to 40 MiB, though its headers give the declared size. */
export function bombOf(options) {
  const size = 40 * 1024 * 1024;
  const archive = archiveOf(declarationOf(options), { 'index.html': [Buffer.alloc(size), { level: 1 }] });
  const truth = Buffer.alloc(4);
  truth.writeUInt32LE(size);
  for (const at of [archive.indexOf(truth), archive.lastIndexOf(truth)])
    archive.writeUInt32LE(FILES['index.html'].length, at);
  return archive;
}

export const writePackage = (box, options = {}) =>
  box.write(`${options.id ?? 'demo'}-${options.version ?? '1.0.0'}.spkg`, archiveOf(declarationOf(options)));

export async function succeeds(running) {
  const { code, stdout, stderr } = await running;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

export async function fails(running, message) {
  const { code, stderr } = await running;
  expect(stderr).toMatch(message);
  expect(code).toBe(1);
}

/** The version that a connected agent gets, once a call has shown that it works. */
export async function workingVersion(agent) {
  expect(await agent.invoke('echo', { text: 'hi' })).toMatchObject({ status: 'success', text: 'hi' });
  return /Echo of ([\d.]+)\./.exec(JSON.stringify(await agent.discover()))[1];
}

/** A market on loopback, which the sandbox's config trusts. `answer` may change what is served for a path. */
export async function marketIn(box) {
  const market = {
    folder: 'market',
    answer: (_path, content) => content,
    publish: (options) =>
      succeeds(box.run('market', 'publish', 'market', writePackage(box, options), '--keys', 'keys')),
  };
  const { url } = await listening(async ({ url: path }, response) => {
    const content = await readFile(join(box.path(market.folder), path)).catch(() => undefined);
    if (content) response.end(await market.answer(path, content));
    else response.writeHead(404).end();
  });
  await succeeds(box.run('market', 'init', 'market', '--keys', 'keys'));
  box.write('root.json', box.read('market/metadata/root.json'));
  box.write('mcp.config.json', { market: { url, trustedRoot: './root.json' } });
  return market;
}
