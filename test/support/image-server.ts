import { once } from 'node:events';
import { createServer } from 'node:http';
import sharp from 'sharp';
import { onTestFinished } from 'vitest';

export const solid = (width = 64, height = 64, background = 'teal') =>
  sharp({ create: { width, height, channels: 3, background } });

/** Stands in for a paid provider. `answer` gives `[status, body]`, or handles the response itself. */
export async function imageServer(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray());
    const json =
      request.headers['content-type'] === 'application/json' ? JSON.parse(raw.toString()) : undefined;
    const seen = { url: request.url, headers: request.headers, raw, json };
    requests.push(seen);
    const [status, body] = (await answer(seen, response)) ?? [];
    if (status) response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { requests, close, baseUrl: `http://127.0.0.1:${server.address().port}/v1` };
}
