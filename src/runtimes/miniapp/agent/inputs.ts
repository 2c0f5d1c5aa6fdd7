import * as z from 'zod';
import { invalidArguments } from '../errors.js';

const MAX_TEXT_UNITS = 100_000;

const id = z.string().min(1).max(256);
const text = z
  .string()
  .refine(({ length }) => length <= MAX_TEXT_UNITS, 'a text is limited to 100,000 characters');
const model = z.object({
  providerId: id,
  modelId: id,
  variant: z.literal('', 'no model has variants').optional(),
  thinking: z.object({ effort: id.optional() }).optional(),
});

export const runInput = z
  .object({
    text: text.refine((given) => given.trim() !== '', 'the text is empty'),
    sessionId: id.optional(),
    model: model.optional(),
    agent: id.optional(),
    whenBusy: z.enum(['queue', 'steer']).optional(),
  })
  .refine(
    ({ sessionId, agent }) => !(sessionId && agent),
    'a conversation keeps its agent, so give "agent" or "sessionId"',
  );

export const answerInput = z.object({
  sessionId: id,
  requestId: id,
  answers: z.array(
    z.object({
      stepId: z.string(),
      selectedOptionIds: z.array(z.string()).default([]),
      selectedOther: z.boolean().default(false),
      otherText: text.optional(),
      skipped: z.boolean().optional(),
    }),
  ),
  model: model.optional(),
});

export const replyInput = z.object({ sessionId: id, requestId: id, decision: z.enum(['allowOnce', 'deny']) });
export const createInput = z.object({ agent: id.optional() });
export const sessionInput = z.object({ sessionId: id });
export const observeInput = z
  .object({ sessionId: id.optional(), all: z.literal(true).optional() })
  .refine(({ sessionId, all }) => !sessionId !== !all, 'give either "sessionId" or "all: true"');

export type ModelInput = z.infer<typeof model>;
export type RunInput = z.infer<typeof runInput>;
export type AnswerInput = z.infer<typeof answerInput>;
export type ReplyInput = z.infer<typeof replyInput>;

export function readInput<T>(schema: z.ZodType<T>, given: unknown): T {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join('.') || 'input'}: ${message}.`);
  throw invalidArguments(faults.join(' '));
}
