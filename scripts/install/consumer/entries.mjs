import assert from 'node:assert/strict';
import { AppCatalog, createApp } from 'gatehouse-mcp';
import { ApplicationHost } from 'gatehouse-mcp/host';
import { registerAppCapabilities } from 'gatehouse-mcp/mcp';
import { createAppClient } from 'gatehouse-mcp/ui';

assert.equal(typeof createAppClient, 'function');
assert.equal(typeof registerAppCapabilities, 'function');

const host = new ApplicationHost(new AppCatalog([]), './data', () => 'a'.repeat(64));
host.add(
  createApp({
    id: 'hello',
    name: 'Hello',
    version: '1.0.0',
    description: 'Greets people.',
    capabilities: {
      greet: {
        description: 'Greet someone by name.',
        input: { type: 'object', properties: { name: { type: 'string' } } },
        run: ({ name }) => ({ text: `Hello, ${name}!` }),
      },
    },
  }),
);
console.log((await host.call('hello', 'greet', { name: 'Ada' })).text);
await host.close();
