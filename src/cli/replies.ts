import { log } from '../platform/index.js';
import type { AppReply } from '../sdk/index.js';
import { EXIT_FAILED, EXIT_UNFINISHED } from './command.js';
import { print, printJson } from './stdout.js';

export function printReply({ status, text, data, content = [], ...reply }: AppReply): void {
  const blocks = content.map((block) => (block.type === 'text' ? String(block.text) : `[${block.type}]`));
  const lines = [text, ...blocks].filter(Boolean).join('\n');
  if ('error' in reply) log(`${reply.error.code}: ${lines}`);
  else print(lines);
  if (data !== undefined && status !== 'error') printJson(data);
}

export function exitCodeOf({ status }: AppReply): number {
  return status === 'success' ? 0 : status === 'error' ? EXIT_FAILED : EXIT_UNFINISHED;
}
