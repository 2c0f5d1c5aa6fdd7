import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createApp } from 'gatehouse-mcp';
import { z } from 'zod';

// Room for a kill. After the effect, storing the result adds more.
const BEFORE_MS = 100;
const AFTER_MS = 10;

export default createApp({
  id: 'soak',
  name: 'Soak',
  version: '1.0.0',
  description: 'Notes in a file when each run starts, and when it has its effect.',
  configuration: {
    version: 1,
    schema: z.object({ effects: z.string().meta({ format: 'path' }) }),
    defaults: { effects: '' },
  },
  capabilities: {
    send: {
      description: 'Have one effect.',
      input: z.object({ n: z.int() }),
      requiresConfirmation: true,
      async run({ n }, { configuration, task }) {
        const note = (event) =>
          appendFileSync(configuration.effects, `${JSON.stringify({ event, n, taskId: task.id })}\n`);
        note('start');
        await sleep(BEFORE_MS);
        note('effect');
        await sleep(AFTER_MS);
        return { text: 'Sent.' };
      },
    },
  },
});
