import { request } from 'node:http';
import { AGENT_TOKEN } from './sandbox.js';

export const toolCall = (input, id = 1, _meta = undefined) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name: 'invoke_capability', arguments: input, _meta },
});

export const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
export const MODERN_HEADERS = {
  'mcp-protocol-version': '2026-07-28',
  'mcp-method': 'tools/call',
  'mcp-name': 'invoke_capability',
};

/** A POST with full control of its headers and body. */
export function post(url, body, extraHeaders = {}) {
  const headers = {
    authorization: `Bearer ${AGENT_TOKEN}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    ...extraHeaders,
  };
  return new Promise((resolve, reject) => {
    const sent = request(url, { method: 'POST', headers, agent: false }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      const json = text.startsWith('event:') ? /^data: (.*)$/m.exec(text)[1] : text;
      resolve({ status: response.statusCode, headers: response.headers, body: json && JSON.parse(json) });
    });
    sent.on('error', reject).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
}
