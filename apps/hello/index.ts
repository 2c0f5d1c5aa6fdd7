import { createApp } from 'gatehouse-mcp';
import * as z from 'zod';

export default createApp({
  id: 'hello',
  name: 'Hello',
  version: '1.0.0',
  description: 'Greets people. A quick way to check that a client is connected.',
  capabilities: {
    greet: {
      description: 'Greet someone by name.',
      input: z.strictObject({ name: z.string().min(1).max(40) }),
      examples: ['greet name="Ada"'],
      run: ({ name }) => ({ text: `Hello, ${name}!` }),
    },
  },
});
