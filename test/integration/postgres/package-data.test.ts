import { afterAll, expect, test } from 'vitest';
import { locateSeaweed, startSeaweed } from '../../../scripts/seaweedfs.mjs';
import { bucketIn } from '../../support/bucket.js';
import { CONTRACTS, studio } from '../../support/image-providers.js';
import { solid } from '../../support/image-server.js';
import { PAINT, succeeds, writePackage } from '../../support/packages.js';

const { path: weed, missing } = locateSeaweed();
const seaweed = weed && (await startSeaweed(weed));
afterAll(() => seaweed?.remove());

test.skipIf(missing)("deleting an earlier package's data removes its images from the bucket", async () => {
  const bucket = await bucketIn(seaweed);
  // A new server can take longer over its first write into a folder than a gateway waits.
  await bucket.overwrite('first/write', 'ready');
  const png = await solid().png().toBuffer();
  const config = { files: bucket.files, rules: { 'demo/paint': 'allow', 'images/generate': 'allow' } };
  const { box } = await studio('openai', () => [200, CONTRACTS.openai.success(png)], config);
  const install = (version, ...flags) =>
    succeeds(
      box.run(
        'app',
        'install',
        writePackage(box, { version, paints: true }),
        '--unsigned',
        '--grant',
        PAINT,
        ...flags,
      ),
    );
  await install('1.0.0');
  await succeeds(box.run('call', 'demo', 'paint', 'prompt=cat'));
  const { runId: other } = await box.json('call', 'images', 'generate', 'prompt=dog');
  expect(await bucket.keys('.png')).toHaveLength(2);

  await succeeds(box.run('app', 'uninstall', 'demo'));
  await install('1.1.0', '--data', 'delete');
  expect(await bucket.keys('.png')).toEqual([expect.stringContaining(other)]);
});
