import type { IncomingMessage } from 'node:http';
import type * as z from 'zod';
import { assertShape } from '../sdk/index.js';
import { parseMessage } from './messages.js';
import { Refusal, readBody } from './responses.js';

function checked<Shape extends z.ZodType>(value: unknown, shape: Shape): z.infer<Shape> {
  assertShape(shape, value, 'INVALID_PARAMETERS', 'The request is invalid');
  return shape.parse(value);
}

export function readQuery<Shape extends z.ZodType>(
  { query }: { query: object },
  shape: Shape,
): z.infer<Shape> {
  return checked({ ...query }, shape);
}

export async function readJson<Shape extends z.ZodType>(
  request: IncomingMessage,
  shape: Shape,
): Promise<z.infer<Shape>> {
  const parsed = parseMessage(await readBody(request));
  if ('refusal' in parsed) throw new Refusal(400, parsed.refusal.error.message);
  return checked(parsed.message, shape);
}
