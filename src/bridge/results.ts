import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type JsonValue } from '../sdk/json.js';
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

/** Servers often give one result twice: as JSON text, or as the only field of their structured content. */
function repeats(text: string, data: JsonValue | undefined): boolean {
  if (!isJsonObject(data)) return false;
  try {
    return Object.values(data).includes(text) || isDeepStrictEqual(JSON.parse(text), data);
  } catch {
    return false;
  }
}

/** Clients drop images that come beside `structuredContent`, so a result has one or the other. */
export function replyResult({ content = [], ...reply }: AppReply): ToolResult {
  const flag = reply.status === 'error' && ({ isError: true } as const);
  if (content.length === 0) return { ...jsonResult(reply), ...flag };
  if (content.every(({ type }) => type === 'text')) {
    const said = content.map((block) => String(block.text)).filter((text) => !repeats(text, reply.data));
    const inlined = jsonResult({
      ...reply,
      text: [reply.text, ...said].filter(Boolean).join('\n') || 'See data.',
    });
    // An MCP server's own answer is all in its blocks, and they pass unchanged.
    const unchanged = !reply.text && !flag && { content };
    if (inlined.structuredContent) return { ...inlined, ...unchanged, ...flag };
  }
  return {
    content: [
      textBlock(JSON.stringify({ ...reply, text: reply.text || 'The content follows.' })),
      ...content,
    ],
    ...flag,
  };
}
