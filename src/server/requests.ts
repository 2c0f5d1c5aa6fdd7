import type { IncomingMessage } from 'node:http';
import type * as z from 'zod';
import { assertShape } from '../sdk/index.js';
import { parseMessage } from './messages.js';
import { Refusal, readBody } from './responses.js';

export function parseRequest<Shape extends z.ZodType>(value: unknown, shape: Shape): z.infer<Shape> {
  assertShape(shape, value, 'INVALID_PARAMETERS', 'The request is invalid');
  return shape.parse(value);
}

export async function readJson<Shape extends z.ZodType>(
  request: IncomingMessage,
  shape: Shape,
): Promise<z.infer<Shape>> {
  const parsed = parseMessage(await readBody(request));
  if ('refusal' in parsed) throw new Refusal(400, parsed.refusal.error.message);
  return parseRequest(parsed.message, shape);
}
