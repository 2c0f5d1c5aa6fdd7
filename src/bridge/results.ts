import type { AppReply, ContentBlock } from '../sdk/reply.js';

const MAX_STRUCTURED_BYTES = 64 * 1024; // above this, a second copy would crowd a client's limit on results

export type ToolResult = {
  content: ContentBlock[];
  structuredContent?: Record<string, unknown>;
  isError?: true;
};

function textBlock(text: string): ContentBlock {
  return { type: 'text', text };
}

export function jsonResult(value: object): ToolResult {
  const json = JSON.stringify(value);
  const fits = Buffer.byteLength(json) <= MAX_STRUCTURED_BYTES;
  return { content: [textBlock(json)], ...(fits && { structuredContent: { ...value } }) };
}

/** Clients drop images that come beside `structuredContent`, so a result has one or the other. */
export function replyResult({ content = [], ...reply }: AppReply): ToolResult {
  const flag = reply.status === 'error' && ({ isError: true } as const);
  if (content.length === 0) return { ...jsonResult(reply), ...flag };
  if (content.every(({ type }) => type === 'text')) {
    const text = [reply.text, ...content.map((block) => block.text)].filter(Boolean).join('\n');
    const inlined = jsonResult({ ...reply, text });
    if (inlined.structuredContent) return { ...inlined, ...flag };
  }
  return { content: [textBlock(JSON.stringify(reply)), ...content], ...flag };
}
