import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { confinePath } from '../../../src/platform/confine-path.js';
import { scratchFolder } from '../../support/sandbox.js';

function bounded() {
  const top = scratchFolder();
  const root = join(top, 'work');
  for (const name of ['work/photos', 'work/home', 'work-private'])
    mkdirSync(join(top, name), { recursive: true });
  const links = { inward: 'photos', outward: '../work-private', dangling: '../nothing' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
  return {
    root,
    confine: (path) => confinePath(path, { roots: [root], home: join(root, 'home'), appId: 'demo' }),
  };
}

test('a path inside a root gives its real place, and need not exist', async () => {
  const { root, confine } = bounded();
  expect(await confine('inward/new/cat.png')).toBe(join(root, 'photos/new/cat.png'));
});

test.for(['..', '../work-private', 'outward/new', 'dangling', 'home/gatehouse.db'])(
  '%s is refused',
  async (path) => {
    await expect(bounded().confine(path)).rejects.toMatchObject({ code: 'PERMISSION_REQUIRED' });
  },
);
