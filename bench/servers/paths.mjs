import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

// It takes a path for the rules to read, and does no work that would hide their cost.
const server = new McpServer({ name: 'paths', version: '1.0.0' });
server.registerTool(
  'save',
  { inputSchema: z.object({ path: z.string(), text: z.string() }) },
  ({ text }) => ({
    content: [{ type: 'text', text }],
  }),
);
await server.connect(new StdioServerTransport());
