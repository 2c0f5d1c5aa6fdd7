import { once } from 'node:events';
import { connect } from 'node:net';

function chunkedBody(rest) {
  let body = '';
  for (let at = 0; ; ) {
    const lineEnd = rest.indexOf('\r\n', at);
    const size = Number.parseInt(rest.slice(at, lineEnd), 16);
    if (lineEnd < 0 || rest.length < lineEnd + size + 4) return undefined;
    if (size === 0) return body;
    body += rest.slice(lineEnd + 2, lineEnd + 2 + size);
    at = lineEnd + size + 4;
  }
}

/** A whole response, or nothing while more is to come. */
function parse(text) {
  const headEnd = text.indexOf('\r\n\r\n');
  if (headEnd < 0) return undefined;
  const [head, rest] = [text.slice(0, headEnd), text.slice(headEnd + 4)];
  const length = /^content-length: (\d+)/im.exec(head)?.[1];
  const body = length === undefined ? chunkedBody(rest) : rest.length >= length ? rest : undefined;
  return body === undefined ? undefined : { head, body };
}

/** One raw keep-alive connection. Node's HTTP client would cost more than the servers that it is to measure. */
export async function openLine(port, path) {
  const socket = connect({ port, host: '127.0.0.1', noDelay: true }).setEncoding('latin1');
  await once(socket, 'connect');
  let [received, waiting] = ['', undefined];
  socket.on('close', () => waiting?.reject(new Error('The connection closed.')));
  socket.on('data', (text) => {
    received += text;
    const response = parse(received);
    if (!response) return;
    received = '';
    waiting.resolve(response);
  });
  const start = `${path} HTTP/1.1\r\nhost: 127.0.0.1:${port}\r\ncontent-type: application/json\r\naccept: application/json, text/event-stream\r\n`;
  return {
    /** `headers` are whole lines. */
    post: (headers, message, method = 'POST') =>
      new Promise((resolve, reject) => {
        const body = JSON.stringify({ jsonrpc: '2.0', ...message });
        waiting = { resolve, reject };
        socket.write(`${method} ${start}${headers}content-length: ${body.length}\r\n\r\n${body}`);
      }),
    close: () => socket.destroy(),
  };
}
