import { readJson, sendJson } from './http.mjs';
import { fieldsOf } from './note.mjs';
import { messageOf } from './refusal.mjs';
import { TOOLS } from './tools.mjs';

/** @import { IncomingMessage, ServerResponse } from 'node:http' */
/** @import { App } from './routes.mjs' */

const VERSIONS = ['2025-11-25', '2025-06-18'];

/**
 * @param {number} code JSON-RPC's.
 * @param {string} message
 */
const failure = (code, message) => ({ error: { code, message } });

/**
 * @param {App} app
 * @param {Record<string, unknown>} params
 */
async function callTool(app, params) {
  const tool = TOOLS.find(({ name }) => name === params.name);
  if (!tool) return failure(-32602, 'There is no such tool.');
  try {
    const data = await tool.run(app, fieldsOf(params.arguments));
    return { result: { content: [{ type: 'text', text: JSON.stringify(data) }], structuredContent: data } };
  } catch (error) {
    return { result: { content: [{ type: 'text', text: messageOf(error) }], isError: true } };
  }
}

/**
 * @param {App} app
 * @param {string} method
 * @param {Record<string, unknown>} params
 */
async function answer(app, method, params) {
  if (method === 'ping') return { result: {} };
  if (method === 'tools/list') return { result: { tools: TOOLS.map(({ run: _run, ...tool }) => tool) } };
  if (method === 'tools/call') return callTool(app, params);
  if (method !== 'initialize') return failure(-32601, 'There is no such method.');
  const protocolVersion = VERSIONS.find((version) => version === params.protocolVersion) ?? VERSIONS[0];
  return {
    result: { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'notes', version: '1.0.0' } },
  };
}

/**
 * Stateless JSON-RPC over POST, which is all of MCP that four tools need.
 * @param {App} app
 * @param {IncomingMessage} request
 * @param {ServerResponse} response
 */
export async function serveMcp(app, request, response) {
  if (request.method !== 'POST') return void response.writeHead(405, { allow: 'POST' }).end();
  const { id, method, params } = await readJson(request);
  if (typeof method !== 'string')
    return sendJson(response, 400, {
      jsonrpc: '2.0',
      id: null,
      ...failure(-32600, 'A request needs a method.'),
    });
  if (id === undefined) return void response.writeHead(202).end();
  sendJson(response, 200, { jsonrpc: '2.0', id, ...(await answer(app, method, fieldsOf(params))) });
}
