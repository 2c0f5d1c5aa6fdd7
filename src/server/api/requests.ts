import type { IncomingMessage } from 'node:http';
import type * as z from 'zod';
import { assertShape } from '../../sdk/catalog.js';
import { parseMessage } from '../messages.js';
import { Refusal, readBody } from '../responses.js';

export async function readJson<Shape extends z.ZodType>(
  request: IncomingMessage,
  shape: Shape,
): Promise<z.infer<Shape>> {
  const parsed = parseMessage(await readBody(request));
  if ('refusal' in parsed) throw new Refusal(400, parsed.refusal.error.message);
  assertShape(shape, parsed.message, 'INVALID_PARAMETERS', 'The request is invalid');
  return shape.parse(parsed.message);
}
