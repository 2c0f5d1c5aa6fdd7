import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import { LineSplitter } from '../../../platform/index.js';
import { isRecord, MAX_MESSAGE_BYTES } from '../../../sdk/index.js';
import type { Child } from '../../process/index.js';

function readMessage(line: string): AnyMessage | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isRecord(value) && 'jsonrpc' in value ? (value as AnyMessage) : undefined;
  } catch {
    return undefined;
  }
}

/** A child's stdio as messages. Unlike the SDK's own framing, it keeps a banner or a log line for the error message. */
export function messageStream(child: Child): Stream {
  const { stdin, stdout } = child.process;
  let isOpen = true;
  const readable = new ReadableStream<AnyMessage>({
    start(controller) {
      const lines = new LineSplitter(MAX_MESSAGE_BYTES, {
        line(line) {
          const message = readMessage(line.toString());
          if (!message) child.note(`${line}\n`, stdout);
          else if (isOpen) controller.enqueue(message);
        },
        oversized(id) {
          child.note('It sent a message over the limit of 8 MiB.\n', stdout);
          if (id !== null) child.stop(0); // one side would wait for ever
        },
      });
      const end = (): void => {
        lines.endLine();
        if (isOpen) controller.close();
        isOpen = false;
      };
      stdout.on('data', lines.push).once('end', end);
      child.ended.then(end);
    },
    cancel() {
      isOpen = false;
    },
  });
  const writable = new WritableStream<AnyMessage>({
    write: (message) => void stdin.write(`${JSON.stringify(message)}\n`),
  });
  return { readable, writable };
}
