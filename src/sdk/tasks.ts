import * as z from 'zod';

const text = z.string().min(1);
const sha256 = z.string().regex(/^[0-9a-f]{64}$/);

/** Something that a task produced. Describing it grants no access to it. */
export const appOutputSchema = z.object({
  id: text,
  kind: text,
  resource: z.discriminatedUnion('type', [
    z.object({ type: z.literal('local-file'), path: text }),
    z.object({ type: z.literal('local-directory'), path: text }),
    z.object({ type: z.literal('url'), url: z.url({ protocol: /^https?$/ }) }),
  ]),
  name: text.optional(),
  mediaType: text.optional(),
  bytes: z.int().nonnegative().optional(),
  sha256: sha256.optional(),
});

export const appProgressSchema = z.object({
  completed: z.number().nonnegative(),
  total: z.number().nonnegative().optional(),
  message: z.string().optional(),
});

export const appTaskSchema = z.object({
  id: text,
  appId: text,
  appVersion: text,
  contractVersion: z.literal(1),
  title: text,
  revision: z.int().positive(),
  status: z.enum([
    'draft',
    'queued',
    'running',
    'needs-input',
    'needs-approval',
    'completed',
    'failed',
    'cancelled',
  ]),
  updatedAt: z.iso.datetime({ offset: true }),
  artifacts: z.array(appOutputSchema),
  phase: text.optional(),
  progress: appProgressSchema.optional(),
  error: z.object({ code: text, message: z.string() }).optional(),
  resourceSnapshots: z.array(z.object({ packId: text, version: text, sha256 })).optional(),
});

export type AppOutput = z.infer<typeof appOutputSchema>;
export type AppProgress = z.infer<typeof appProgressSchema>;
export type AppTask = z.infer<typeof appTaskSchema>;
export type AppTaskStatus = AppTask['status'];
