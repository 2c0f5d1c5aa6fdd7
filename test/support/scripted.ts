import { scriptedServer } from '../fixtures/scripted-server.mjs';
import { fixture, sandbox } from './sandbox.js';
import { FULL, listening } from './upstreams.js';

export const scriptedCommand = (isModern) => ({
  command: process.execPath,
  args: [fixture('scripted-server.mjs'), 'stdio', isModern ? 'modern' : 'older'],
});

/** The scripted server over HTTP. `intercept` sees each message first, and gives true if it has answered it. */
export async function scriptedHttp({ script, isModern = false, asStream = false, intercept, headers } = {}) {
  const respond = scriptedServer(script, isModern);
  const received = [];
  const { url } = await listening(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const message = JSON.parse(Buffer.concat(await request.toArray()));
    received.push(message);
    if (intercept?.(message, response, request)) return;
    const answer = JSON.stringify(respond(message));
    if (!answer) return response.writeHead(202).end();
    response.writeHead(200, {
      'content-type': asStream ? 'text/event-stream' : 'application/json',
      ...headers?.(),
    });
    response.end(asStream ? `event: message\ndata: ${answer}\n\n` : answer);
  });
  const sent = (method) => received.filter((message) => message.method === method);
  return { entry: { url: `${url}/mcp` }, sent };
}

/** An agent of a gateway that has the scripted server as `up`. */
export async function behindGateway(options, config = FULL) {
  const upstream = await scriptedHttp(options);
  const box = sandbox({ apps: [], mcpServers: { up: upstream.entry }, ...config });
  return { ...upstream, box, agent: await box.stdio('up') };
}

/** Every way in which an answer can reach the gateway, as `mcpServers`. */
export async function everyScriptedServer() {
  const servers = {};
  for (const isModern of [false, true]) {
    const era = isModern ? 'modern' : 'older';
    servers[`stdio-${era}`] = scriptedCommand(isModern);
    servers[`json-${era}`] = (await scriptedHttp({ isModern })).entry;
    servers[`stream-${era}`] = (await scriptedHttp({ isModern, asStream: true })).entry;
  }
  return servers;
}
