import { Client, type FetchLike, type JSONRPCMessage } from '@modelcontextprotocol/client';
import { isRecord, NumberMask, rounded } from '../../sdk/index.js';
import type { ServerTransport } from './transport.js';

function roundFields<Part>(part: Part, keys: string[]): Part {
  if (!isRecord(part)) return part;
  const present = keys.filter((key) => key in part);
  if (present.length === 0) return part;
  return { ...part, ...Object.fromEntries(present.map((key) => [key, rounded(part[key])])) };
}

/**
 * Rounds the numbers that belong to MCP itself, such as a progress or a priority of 0.10000000000000001.
 * The SDK would refuse the whole message for an `ExactNumber` there.
 */
export function roundProtocolNumbers(message: JSONRPCMessage): JSONRPCMessage {
  if ('method' in message) return rounded(message);
  if (!('result' in message) || !isRecord(message.result)) return message;
  const result = roundFields(message.result, ['capabilities', 'inputRequests', 'task', 'ttlMs']);
  if (!Array.isArray(result.content)) return { ...message, result };
  const content = result.content.map((block) => roundFields(block, ['annotations', 'size']));
  return { ...message, result: { ...result, content } };
}

/**
 * Masks the numbers in a JSON body, or in the data of an event stream, a line at a time: no token of JSON spans
 * two lines. Bytes are read as Latin-1, which is quick and leaves UTF-8 as it is.
 */
function maskingBody(mask: NumberMask, isEventStream: boolean): TransformStream<Uint8Array, Uint8Array> {
  let unfinished: Uint8Array[] = [];
  let sawJson = false;
  const maskEventLine = (line: string): string => {
    // The older transport's first event holds an address, whose digits are no number.
    sawJson ||= /^data:\s*[[{]/.test(line);
    return sawJson && line.startsWith('data:') ? mask.maskText(line) : line;
  };
  const pass = (controller: TransformStreamDefaultController<Uint8Array>): void => {
    const bytes = Buffer.concat(unfinished);
    const text = bytes.toString('latin1');
    const masked = isEventStream ? text.replace(/[^\r\n]+/g, maskEventLine) : mask.maskText(text);
    controller.enqueue(masked.length === text.length ? bytes : Buffer.from(masked, 'latin1'));
  };
  return new TransformStream({
    transform(chunk, controller) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      const end = isEventStream ? Math.max(bytes.lastIndexOf('\n'), bytes.lastIndexOf('\r')) + 1 : 0;
      if (end > 0) {
        unfinished.push(bytes.subarray(0, end));
        pass(controller);
        unfinished = [];
      }
      unfinished.push(bytes.subarray(end));
    },
    flush: pass,
  });
}

/** The SDK's HTTP transports call `JSON.parse` and `JSON.stringify` themselves, so numbers pass through them masked. */
export function withExactNumbers(
  fetch: FetchLike,
  newTransport: (fetch: FetchLike) => ServerTransport,
): ServerTransport {
  const [sent, received] = [new NumberMask(), new NumberMask()];
  const transport = newTransport(async (url, init) => {
    const body = typeof init?.body === 'string' ? sent.unmaskText(init.body) : init?.body;
    const response = await fetch(url, { ...init, body });
    // The body of a refusal is quoted in an error, and must stay as it was written.
    if (!response.ok || !response.body) return response;
    const isEventStream = response.headers.get('content-type')?.includes('text/event-stream') ?? false;
    return new Response(response.body.pipeThrough(maskingBody(received, isEventStream)), response);
  });
  const send = transport.send.bind(transport);
  transport.send = (message, options) => send(sent.maskValue(message), options);
  let onmessage: ServerTransport['onmessage'];
  return Object.defineProperty(transport, 'onmessage', {
    get: () => onmessage,
    set(handler: ServerTransport['onmessage']) {
      onmessage =
        handler && ((message, extra) => handler(roundProtocolNumbers(received.unmaskValue(message)), extra));
    },
  });
}

type RequestHandler = ReturnType<Client['_wrapHandler']>;

/** The SDK checks our answer to a server's question, and would refuse an `ExactNumber` that the person typed. */
export class ExactClient extends Client {
  protected override _wrapHandler(method: string, handler: RequestHandler): RequestHandler {
    const mask = new NumberMask();
    const checked = super._wrapHandler(method, async (...call) => mask.maskValue(await handler(...call)));
    return async (...call) => mask.unmaskValue(await checked(...call));
  }
}
