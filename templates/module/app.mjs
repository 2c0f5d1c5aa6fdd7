import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createApp } from 'gatehouse-mcp';
import * as z from 'zod';

export default createApp({
  id: '__ID__',
  name: '__NAME__',
  version: '1.0.0',
  description: 'Greets people, and keeps a guest book.',
  capabilities: {
    greet: {
      description: 'Greet someone by name.',
      input: z.strictObject({ name: z.string().min(1).max(100) }),
      examples: ['greet name="Ada"'],
      run: ({ name }) => ({ text: `Hello, ${name}!` }),
    },
    sign: {
      description: 'Write a name into the guest book.',
      input: z.strictObject({ name: z.string().min(1).max(100) }),
      // It changes something, so a person approves each call.
      requiresConfirmation: true,
      async run({ name }, { dataDir }) {
        await appendFile(join(dataDir, 'guests.txt'), `${name}\n`);
        return { text: `${name} is in the guest book.` };
      },
    },
  },
});
