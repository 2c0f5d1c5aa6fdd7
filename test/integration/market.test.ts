import { copyFileSync, cpSync, existsSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import {
  archiveOf,
  bombOf,
  declarationOf,
  fails,
  marketIn,
  PAINT,
  succeeds,
  workingVersion,
  writePackage,
} from '../support/packages.js';
import { start } from '../support/processes.js';
import { CLI, contentsOf, fixture, sandbox } from '../support/sandbox.js';
import { SLOW } from '../support/tags.js';

const archivesIn = (box) =>
  readdirSync(`${box.home}/packages`, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );

/** Version 1.0.0 is installed and in use, and the market has 1.1.0. */
async function beforeUpdate() {
  const box = sandbox();
  const market = await marketIn(box);
  await market.publish();
  await succeeds(box.run('app', 'install', 'demo'));
  cpSync(box.path('market'), box.path('earlier'), { recursive: true });
  const [agent] = await Promise.all([box.stdio('demo'), market.publish({ version: '1.1.0' })]);
  return { box, market, agent, update: () => box.run('app', 'update', 'demo') };
}

describe('the installed version keeps working', () => {
  test('when the market or a package cannot be trusted', async () => {
    const { box, market, agent, update } = await beforeUpdate();
    const refused = async (running, message) => {
      await fails(running, message);
      expect(await workingVersion(agent)).toBe('1.0.0');
    };
    const changeByteOf = (ending) => {
      market.answer = (path, content) =>
        path.endsWith(ending) ? content.fill(content[99] ^ 1, 99, 100) : content;
    };

    for (const ending of ['targets.json', '.spkg']) {
      changeByteOf(ending);
      await refused(update(), /not the one that was signed/);
    }
    changeByteOf('nothing');

    market.folder = 'earlier';
    await refused(update(), /older metadata than it did before/);

    await succeeds(box.run('market', 'init', 'foreign', '--keys', 'foreign-keys'));
    market.folder = 'foreign';
    await refused(update(), /not signed by the keys of market\.trustedRoot/);

    market.folder = 'market';
    await succeeds(box.run('market', 'refresh', 'market', '--keys', 'keys', '--days', '1e-9'));
    await refused(update(), /has expired.*market refresh/);

    const bomb = box.write('bomb.spkg', bombOf({ version: '1.2.0' }));
    await refused(box.run('app', 'update', bomb, '--unsigned'), /"index\.html" unpacks to more.*zip bomb/);

    await succeeds(box.run('market', 'refresh', 'market', '--keys', 'keys'));
    await succeeds(update());
    expect(await workingVersion(agent)).toBe('1.1.0');
  });

  test('when an update is killed, and the next one tidies up', SLOW, async () => {
    const { box, market, agent, update } = await beforeUpdate();
    const dying = [
      '--import',
      pathToFileURL(fixture('die-at-archive.mjs')).href,
      CLI,
      'app',
      'update',
      'demo',
    ];
    expect((await start(process.execPath, dying, { env: box.env }).exited).signal).toBe('SIGKILL');
    expect(archivesIn(box)).toHaveLength(2);
    expect(await workingVersion(agent)).toBe('1.0.0');
    expect((await box.json('market', 'refresh')).apps).toMatchObject([
      { installed: { version: '1.0.0', signed: true }, offered: { version: '1.1.0' }, updatable: true },
    ]);

    box.query('update claims set until = 0'); // instead of waiting for the dead process's claim to lapse
    await market.publish({ version: '1.2.0', paints: true });
    await fails(update(), `--grant ${PAINT}`);
    await succeeds(box.run('app', 'update', 'demo', '--grant', PAINT));
    expect(await workingVersion(agent)).toBe('1.2.0');
    expect(archivesIn(box)).toHaveLength(2);

    await succeeds(box.run('app', 'rollback', 'demo'));
    expect(await workingVersion(agent)).toBe('1.0.0');
    await fails(box.run('app', 'install', 'Demo'), /Nearest: demo/);
    await succeeds(box.run('app', 'uninstall', 'demo'));
    expect(archivesIn(box)).toEqual([]);
  });
});

describe('publishing', () => {
  test('keeps the private keys out of the served folder', async () => {
    const box = sandbox();
    await fails(box.run('market', 'init', 'market', '--keys', 'market/keys'), /keys would be served/);
    expect(existsSync(box.path('market'))).toBe(false);
    await succeeds(box.run('market', 'init', 'market', '--keys', 'market-keys'));
    expect(contentsOf(box.path('market'))).not.toContain('PRIVATE KEY');
    expect(statSync(box.path('market-keys/root.pem')).mode & 0o077).toBe(0);
    symlinkSync(box.path('market'), box.path('link'));
    await fails(box.run('market', 'refresh', 'market', '--keys', 'link/keys'), /keys would be served/);
    await fails(box.run('market', 'refresh', '--keys', 'market-keys'), /name its folder/);
  });

  test('signs no second package of a version, no changed or old market, and with no wrong key', async () => {
    const box = sandbox();
    const market = await marketIn(box);
    const first = box.read('market/metadata/timestamp.json');
    await market.publish();
    const timestamp = box.read('market/metadata/timestamp.json');
    const publish = (file) => box.run('market', 'publish', 'market', file, '--keys', 'keys');
    await fails(
      publish(box.write('other.spkg', archiveOf(declarationOf({ paints: true })))),
      /Raise its version/,
    );

    const next = writePackage(box, { version: '1.1.0' });
    const targets = box.read('market/metadata/2.targets.json');
    box.write('market/metadata/2.targets.json', targets.replace('demo-', 'memo-'));
    await fails(publish(next), /it was changed/);
    box.write('market/metadata/2.targets.json', targets);

    box.write('market/metadata/timestamp.json', first);
    await fails(publish(next), /an old copy/);
    box.write('market/metadata/timestamp.json', timestamp);

    copyFileSync(box.path('keys/root.pem'), box.path('keys/snapshot.pem'));
    await fails(publish(next), /not a market that these keys signed/);
    expect(box.read('market/metadata/timestamp.json')).toBe(timestamp);
  });
});
