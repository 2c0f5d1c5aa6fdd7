import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';

// The suite calls fixture tools by name, and Gatehouse has them behind one tool. This proxy only renames the
// call. It never reads an answer, so it cannot repair one.

const TOOL = 'invoke_capability';

function parse(body) {
  try {
    return JSON.parse(body);
  } catch {
    return undefined; // the gateway refuses it
  }
}

function rename(headers, body) {
  const message = parse(body);
  const { name, arguments: parameters } = message?.params ?? {};
  const isCall = message?.method === 'tools/call' && typeof name === 'string';
  // A wrong Mcp-Name must stay wrong, and a missing one missing.
  if (!isCall || (headers['mcp-name'] ?? name) !== name) return { headers, body };
  const params = { ...message.params, name: TOOL, arguments: { id: name, parameters } };
  const renamed = Buffer.from(JSON.stringify({ ...message, params }));
  return {
    headers: {
      ...headers,
      ...(headers['mcp-name'] && { 'mcp-name': TOOL }),
      ...(headers['content-length'] && { 'content-length': renamed.length }),
    },
    body: renamed,
  };
}

/** Listens on loopback, and sends every request to the gateway at `url`, whatever its `Host` says. */
export async function startShim(url) {
  const relay = async (request, response) => {
    const { headers, body } = rename(request.headers, await buffer(request));
    const sent = forward(url, { method: request.method, path: request.url, headers, agent: false });
    response.once('close', () => sent.destroy());
    sent.on('error', () => response.destroy()).end(body);
    const [answer] = await once(sent, 'response');
    response.writeHead(answer.statusCode, answer.statusMessage, answer.rawHeaders).flushHeaders();
    pipeline(answer, response, () => undefined);
  };
  // A broken exchange reaches the suite as a broken connection.
  const server = createServer((request, response) =>
    relay(request, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
