import { json } from 'node:stream/consumers';
import { TOOLS } from './tools.mjs';

async function callTool({ name, arguments: input = {} }) {
  const tool = TOOLS.find((candidate) => candidate.name === name);
  if (!tool) return { error: { code: -32602, message: 'There is no such tool.' } };
  try {
    return { result: { content: [{ type: 'text', text: await tool.run(input) }] } };
  } catch (error) {
    return { result: { content: [{ type: 'text', text: error.message }], isError: true } };
  }
}

function answer(method, params) {
  if (method === 'ping') return { result: {} };
  if (method === 'tools/list') return { result: { tools: TOOLS } };
  if (method === 'tools/call') return callTool(params);
  if (method !== 'initialize') return { error: { code: -32601, message: 'There is no such method.' } };
  const serverInfo = { name: '__ID__', version: '1.0.0' };
  return { result: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo } };
}

/** Stateless JSON-RPC over POST, which is all of MCP that tools need. */
export async function serveMcp(request, response) {
  if (request.method !== 'POST') return response.writeHead(405, { allow: 'POST' }).end();
  const { id, method, params } = await json(request);
  if (id === undefined) return response.writeHead(202).end();
  const body = JSON.stringify({ jsonrpc: '2.0', id, ...(await answer(method, params)) });
  response.writeHead(200, { 'content-type': 'application/json' }).end(body);
}
