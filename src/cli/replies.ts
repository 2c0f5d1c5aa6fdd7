import { log } from '../platform/index.js';
import type { AppReply } from '../sdk/index.js';
import { EXIT_FAILED, EXIT_UNFINISHED } from './command.js';
import { print, printJson } from './stdout.js';

export function textOfReply({ text, content = [] }: AppReply): string {
  const blocks = content.map((block) => (block.type === 'text' ? String(block.text) : `[${block.type}]`));
  return [text, ...blocks].filter(Boolean).join('\n');
}

export function printReply(reply: AppReply): void {
  const { status, data } = reply;
  const lines = textOfReply(reply);
  if ('error' in reply) log(`${reply.error.code}: ${lines}`);
  else print(lines);
  if (data !== undefined && status !== 'error') printJson(data);
}

export function exitCodeOf({ status }: AppReply): number {
  return status === 'success' ? 0 : status === 'error' ? EXIT_FAILED : EXIT_UNFINISHED;
}
