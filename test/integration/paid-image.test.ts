import { expect, test } from 'vitest';
import { CONTRACTS, studio } from '../support/image-providers.js';
import { solid } from '../support/image-server.js';
import { canLimitFiles, fillDisk } from '../support/store-faults.js';

test.runIf(canLimitFiles)(
  'a paid image that arrives on a full disk is stored once there is room',
  async () => {
    const png = await solid().png().toBuffer();
    let makeRoom = () => {};
    const { box, provider } = await studio('openai', () => {
      makeRoom = fillDisk(server.child);
      return [200, CONTRACTS.openai.success(png)];
    });
    const server = await box.serve();
    const agent = await server.connect('images');
    const { runId } = await agent.invoke('generate', { prompt: 'A cat' });
    await server.approve(runId);
    await expect.poll(() => provider.requests).toHaveLength(1);
    await expect.poll(() => server.output.stderr).toContain('Free some disk space');
    await new Promise((resolve) => setTimeout(resolve, 1500));
    makeRoom();
    await expect.poll(() => agent.wait(runId)).toMatchObject({ status: 'success', data: { width: 64 } });
    expect(provider.requests).toHaveLength(1);
  },
);
