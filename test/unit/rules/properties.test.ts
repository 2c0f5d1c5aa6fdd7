import { execFileSync } from 'node:child_process';
import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import fc from 'fast-check';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { allow, checkBothAnswers, ruledHost, treeOf } from '../../support/rules.js';
import { scratchFolder } from '../../support/sandbox.js';

const joined = (parts, gap, limits) => fc.array(parts, limits).map((list) => list.join(gap));

test('what "inside" allows is inside by realpath, on any tree of links', async () => {
  const name = fc.constantFrom('a', 'a', 'b', 'x', 'y', '..', '.', 'new', 'in', 'out');
  const way = joined(name, '/', { minLength: 1, maxLength: 3 });
  const target = fc.oneof(
    way,
    way.map((path) => `/out/${path}`),
  );
  const links = fc.record({ 'in/x': target, 'in/y': target, 'in/a/x': target, 'out/x': target });
  const { judge } = ruledHost({ 'demo/gated': allow({ path: { inside: '${project}' } }) });
  await checkBothAnswers(fc.tuple(links, way), async ([targets, written]) => {
    // Deep enough that no ".." leaves the scratch folder.
    const deep = (path) => `${'0/'.repeat(12)}${path}`;
    const top = treeOf(
      ['in/a/a', 'in/b', 'out/a'].map(deep),
      Object.fromEntries(
        Object.entries(targets).map(([link, to]) => [deep(link), to.replace(/^\//, `/${deep('')}`)]),
      ),
    );
    const project = `${top}/${deep('in')}`;
    const path = `${project}/${written}`;
    if ((await judge('gated', { path }, project)) !== 'allow') return false;
    // One server leaves ".." to the system, and another takes it out first. Either makes the file if it can.
    for (const opened of [path, resolve(path)]) {
      try {
        writeFileSync(opened, '');
      } catch (error) {
        expect(['EISDIR', 'ENOENT', 'ENOTDIR']).toContain(error.code);
      }
      if (existsSync(opened)) expect(`${realpathSync.native(opened)}/`).toContain(`${project}/`);
    }
    return true;
  });
});

test('what "runs" allows gives those very words in sh', async () => {
  const cwd = scratchFolder();
  writeFileSync(`${cwd}/show`, '#!/bin/sh\nprintf "%s\\0" "$@"\n', { mode: 0o755 });
  const { judge } = ruledHost({ 'demo/gated': allow({ command: { runs: './show first * last' } }) });
  const character = fc.oneof(
    { weight: 3, arbitrary: fc.constantFrom(...'qzé1.=:,@%+^-') },
    fc.constantFrom(...' \t\n\'"\\$`~*?[]{}()#!;&|<>'),
  );
  const piece = fc.record({
    quote: fc.constantFrom('', "'", '"'),
    text: joined(character, '', { minLength: 1, maxLength: 3 }),
  });
  const words = fc.array(fc.array(piece, { minLength: 1, maxLength: 2 }), { maxLength: 2 });
  await checkBothAnswers(words, async (middle) => {
    const written = middle
      .map((word) => word.map(({ quote, text }) => quote + text + quote).join(''))
      .join(' ');
    const command = `./show first ${written} last`;
    if ((await judge('gated', { command })) !== 'allow') return false;
    const env = { PATH: cwd, HOME: cwd };
    const given = execFileSync('/bin/sh', ['-c', command], { cwd, env, encoding: 'utf8' })
      .split('\0')
      .slice(0, -1);
    expect([given[0], given.at(-1), given.filter((word) => word.startsWith('-'))]).toEqual([
      'first',
      'last',
      [],
    ]);
    // Nothing was expanded, dropped or added.
    const bare = (text) => text.replace(/['"\s]/g, '');
    expect(bare(given.join(''))).toBe(bare(`first${written}last`));
    return true;
  });
});

test('"glob" agrees with picomatch', async () => {
  const segment = fc.constantFrom('**', '*', 'a*', '*b', '*a*b*', '?', '[ab]*', '[^a]', '{a,.b}', 'a');
  const path = joined(fc.constantFrom('a', 'b', 'ab', '.b', 'aabb'), '/', { minLength: 1, maxLength: 3 });
  const globs = fc
    .sample(joined(segment, '/', { minLength: 1, maxLength: 2 }), { numRuns: 40, seed: 1 })
    .map((glob) => `**/${glob}/f`);
  const { judge } = ruledHost({
    'demo/gated': globs.map((glob, n) => allow({ n: { equals: n }, path: { glob } })),
  });
  await checkBothAnswers(fc.tuple(fc.nat(globs.length - 1), path), async ([n, folder]) => {
    const isAllowed = (await judge('gated', { n, path: `/${folder}/f` })) === 'allow';
    expect(isAllowed, globs[n]).toBe(picomatch(globs[n], { dot: true })(`${folder}/f`));
    return isAllowed;
  });
});
