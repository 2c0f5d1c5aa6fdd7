export const greeting = (name) => `Hello, ${name || 'stranger'}!`;

/** Each is a capability of the app. One that no rule of mcp.config.json allows waits for approval. */
export const TOOLS = [
  {
    name: 'greet',
    description: 'Greet someone by name.',
    inputSchema: { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] },
    annotations: { readOnlyHint: true },
    run: ({ name }) => greeting(name),
  },
];
