import type { FetchLike, JSONRPCMessage } from '@modelcontextprotocol/client';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { type JsonValue, NumberMask, parseJson } from '../../sdk/index.js';
import { MessageReader, type RequestId } from './message-reader.js';
import { NO_ANSWER, type ServerTransport, syntheticError } from './transport.js';

function rewriteEvents(rewrite: (data: string) => string): TransformStream<string, string> {
  const written: string[] = [];
  const onEvent = ({ id, event, data }: EventSourceMessage): void => {
    const lines = (event && event !== 'message' ? data : rewrite(data))
      .split('\n')
      .map((line) => `data: ${line}`);
    written.push(
      `${[...(id ? [`id: ${id}`] : []), ...(event ? [`event: ${event}`] : []), ...lines].join('\n')}\n\n`,
    );
  };
  const parser = createParser({ onEvent, onRetry: (ms) => written.push(`retry: ${ms}\n\n`) });
  return new TransformStream({
    transform(text, controller) {
      parser.feed(text);
      for (const event of written.splice(0)) controller.enqueue(event);
    },
  });
}

function requestIdIn(body: unknown): RequestId | undefined {
  const message = typeof body === 'string' ? JSON.parse(body) : undefined;
  return message?.method ? message.id : undefined;
}

/**
 * The SDK's HTTP transports parse and check each message themselves. So every message is first read by our own reader, and
 * handed to them valid, with its exact numbers masked.
 */
export function withMessageReader(
  fetch: FetchLike,
  newTransport: (fetch: FetchLike) => ServerTransport,
): ServerTransport {
  const [sent, received] = [new NumberMask(), new NumberMask()];
  const reader = new MessageReader();
  const write = (value: unknown): string => JSON.stringify(received.maskValue(value));

  function read(json: string, answered: () => RequestId | undefined): JSONRPCMessage[] {
    try {
      return [parseJson<JsonValue>(json)].flat().flatMap((value) => reader.read(value, answered) ?? []);
    } catch {
      return []; // its request ends when its response does
    }
  }

  const transport = newTransport(async (url, init) => {
    const body = typeof init?.body === 'string' ? sent.unmaskText(init.body) : init?.body;
    const response = await fetch(url, { ...init, body });
    // The body of a refusal is quoted in an error, and must stay as it was written.
    if (!response.ok || response.status === 202 || !response.body) return response;
    const answered = (): RequestId | undefined => requestIdIn(init?.body);
    const type = response.headers.get('content-type') ?? '';
    if (type.includes('text/event-stream')) {
      const events = rewriteEvents((data) => read(data, answered).slice(0, 1).map(write).join(''));
      const text = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(events);
      return new Response(text.pipeThrough(new TextEncoderStream()), response);
    }
    const id = type.includes('application/json') ? answered() : undefined;
    if (id === undefined) return response;
    const messages = read(await response.text(), () => id);
    const isAnswered = messages.some((message) => !('method' in message) && message.id === id);
    if (!isAnswered) messages.push(syntheticError(id, NO_ANSWER));
    return new Response(write(messages), response);
  });

  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    reader.sent(message);
    return send(sent.maskValue(message), options).catch((error) => {
      if ('method' in message && 'id' in message) reader.forget(message.id);
      throw error;
    });
  };
  let onmessage: ServerTransport['onmessage'];
  return Object.defineProperty(transport, 'onmessage', {
    get: () => onmessage,
    set(handler: ServerTransport['onmessage']) {
      onmessage =
        handler &&
        ((message, extra) => {
          if ('error' in message && message.id !== undefined) reader.forget(message.id);
          handler(received.unmaskValue(message), extra);
        });
    },
  });
}
