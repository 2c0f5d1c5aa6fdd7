// Each expected error proves that a declaration was found, and has not decayed to `any`.
import { McpServer } from '@modelcontextprotocol/server';
import { AppCatalog, type AppInvocationContract, createApp } from 'gatehouse-mcp';
import { ApplicationHost } from 'gatehouse-mcp/host';
import { registerAppCapabilities } from 'gatehouse-mcp/mcp';
import { z } from 'zod';

const app = createApp({
  id: 'hello',
  name: 'Hello',
  version: '1.0.0',
  description: 'Greets people.',
  capabilities: {
    greet: {
      description: 'Greet someone by name.',
      input: z.object({ name: z.string() }),
      run({ name }) {
        // @ts-expect-error the schema makes it a string
        name.toFixed();
        return { text: name.toUpperCase() };
      },
    },
  },
});

const host = new ApplicationHost(new AppCatalog([]), './data', () => 'account');
host.add(app);
// @ts-expect-error a provider needs its methods
host.register('hello', {});

declare const contract: AppInvocationContract;
const server = new McpServer({ name: 'hello', version: '1.0.0' });
registerAppCapabilities(server, contract, (command, options) => host.invoke('hello', command, options));
// @ts-expect-error it is no server
registerAppCapabilities({}, contract, (command) => host.invoke('hello', command));
