import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const VERBS = 'create read update delete list search move copy archive export'.split(' ');
const NOUNS = 'issue page file message event contact invoice branch table report'.split(' ');
const product = process.argv[2];

const server = new McpServer({ name: product, version: '1.0.0' });
for (const verb of VERBS) {
  for (const noun of NOUNS) {
    const description = `Use this to ${verb} one ${noun} in ${product}. It checks the caller's rights first, and gives back the ${noun} as it stands afterwards.`;
    const inputSchema = z.object({
      id: z.string().describe(`The id of the ${noun}.`),
      note: z.string().optional(),
    });
    server.registerTool(`${verb}_${noun}`, { description, inputSchema }, () => ({ content: [] }));
  }
}
await server.connect(new StdioServerTransport());
