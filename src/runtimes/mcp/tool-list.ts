import { type Client, ProtocolError, SdkError, SdkErrorCode } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { type JsonObject, stringifyJson } from '../../sdk/index.js';

const UNDECLARED_MS = 2000; // a server that has no tools may not answer at all
const MAX_PAGES = 5000;
const MAX_MIB = 32;

const toolsPage = z.looseObject({ tools: z.array(z.unknown()), nextCursor: z.string().optional() });

async function readPages(client: Client, timeout: number): Promise<JsonObject[]> {
  const pages: unknown[][] = [];
  const cursors = new Set<string | undefined>();
  let length = 0;
  // A cursor that comes again would lead round for good. So does the end, which has none, as the start has none.
  for (let cursor: string | undefined; !cursors.has(cursor); ) {
    cursors.add(cursor);
    const params = cursor ? { cursor } : {};
    const { tools, nextCursor } = await client.request({ method: 'tools/list', params }, toolsPage, {
      timeout,
    });
    if (nextCursor) length += stringifyJson(tools).length;
    if (pages.push(tools) > MAX_PAGES || length > MAX_MIB * 2 ** 20)
      throw new Error(`its list goes on past ${MAX_PAGES} pages or ${MAX_MIB} MiB`);
    cursor = nextCursor;
  }
  return pages.flat() as JsonObject[];
}

/** Each tool is checked later, by itself, so that a malformed one spoils no other. Some servers have tools without declaring any. */
export function listTools(client: Client, timeout: number): Promise<JsonObject[]> {
  if (client.getServerCapabilities()?.tools) return readPages(client, timeout);
  return readPages(client, UNDECLARED_MS).catch((error) => {
    const isGone = error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed;
    if (isGone || !(error instanceof SdkError || error instanceof ProtocolError)) throw error;
    return [];
  });
}
