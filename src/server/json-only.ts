import type { IncomingHttpHeaders } from 'node:http';
import { createParser } from 'eventsource-parser';

// MCP wants a client to accept both JSON and an event stream. Many a script accepts only JSON, or says "anything".

export const BOTH_TYPES = 'application/json, text/event-stream';

export const acceptsOnlyJson = ({ accept = '*/*' }: IncomingHttpHeaders): boolean =>
  !accept.includes('text/event-stream') && /(?:application\/(?:json|\*)|\*\/\*)/i.test(accept);

/** The answers in an event stream, as JSON. Its notifications, such as progress, are left out. */
export async function asJsonResponse(response: Response, isBatch: boolean): Promise<Response> {
  if (!response.headers.get('content-type')?.includes('text/event-stream')) return response;
  const answers: string[] = [];
  const onEvent = ({ data }: { data: string }): unknown =>
    data && !('method' in JSON.parse(data)) && answers.push(data);
  createParser({ onEvent }).feed(await response.text());
  const headers = new Headers(response.headers);
  headers.set('content-type', 'application/json');
  return new Response(isBatch ? `[${answers}]` : answers[0], { status: response.status, headers });
}
