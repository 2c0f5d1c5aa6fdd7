import type { AppContext } from 'gatehouse-mcp';
import * as z from 'zod';

export const configurationSchema = z.strictObject({
  roots: z
    .array(z.string().min(1).meta({ format: 'path' }))
    .default([])
    .describe('The folders that materials may read from and deliver into.'),
});

const path = z.string().min(1).max(4096);

const patterns = z
  .array(
    z
      .string()
      .min(1)
      .max(1024)
      .refine((pattern) => !/.\/\*\*\/./.test(pattern), 'may hold ** only at its start or end'),
  )
  .max(200);

const destination = path
  .optional()
  .describe(
    'The folder to create, inside the roots. It must not exist. Default: next to the scanned folder.',
  );

const options = {
  groupBy: z
    .enum(['type', 'layout'])
    .optional()
    .describe(
      '"type" (default) sorts files into images/, documents/ and so on; "layout" keeps their folders.',
    ),
  duplicates: z
    .enum(['skip', 'keep'])
    .optional()
    .describe('"skip" (default) delivers one of the files that have the same content; "keep" delivers all.'),
  prefix: z
    .string()
    .max(40)
    .refine(
      (prefix) => !/^\.|[/\\:*?"<>|\p{C}]/u.test(prefix),
      'must not start with a dot, or hold / \\ : * ? " < > | or an invisible character',
    )
    .optional()
    .describe('Put before each file name, such as "acme-". Empty for none.'),
  requiredExtensions: z
    .array(z.string().regex(/^\.?[\w+-]{1,16}(\.[\w+-]{1,16})?$/, 'must be an extension, such as "pdf"'))
    .max(20)
    .optional()
    .describe('Delivery is blocked until the plan has a file of each, such as ["pdf", "png"].'),
  destination,
  exclude: patterns
    .optional()
    .describe('Files or folders to leave out: a name at any depth ("*.tmp") or a path ("drafts/old").'),
  include: patterns
    .optional()
    .describe('Brings back what was excluded, or a hidden file by its exact name. Same form as exclude.'),
};

const plan = z
  .string()
  .regex(/^plan_[0-9a-f]{12}$/, 'must be the id that scan gave')
  .describe('The id that scan gave.');

const revision = z.int().positive().describe('The revision of the plan that you last saw.');

export const scanInput = z.strictObject({
  folder: path.describe(
    'A folder inside the roots: absolute, from ~, or relative to a root ("." is the root).',
  ),
  ...options,
});

export const updateInput = z.strictObject({ plan, revision, ...options });

export const deliverInput = z.strictObject({ plan, revision, destination });

export const showInput = z.strictObject({
  plan,
  list: z
    .enum(['files', 'duplicates', 'skipped'])
    .default('files')
    .describe('What will be delivered, what has the same content as another file, or what was left out.'),
  offset: z.int().nonnegative().default(0).describe('How many entries to pass over.'),
  limit: z.int().min(1).max(200).default(50).describe('How many entries to give.'),
});

export type Context = AppContext<z.infer<typeof configurationSchema>>;
export type ScanInput = z.infer<typeof scanInput>;
export type UpdateInput = z.infer<typeof updateInput>;
export type DeliverInput = z.infer<typeof deliverInput>;
export type ShowInput = z.infer<typeof showInput>;
export type OptionChanges = Omit<ScanInput, 'folder'>;
