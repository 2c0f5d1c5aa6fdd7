import validRange from 'semver/ranges/valid.js';
import * as z from 'zod';
import { APP_ID } from './catalog.js';

const RESERVED_ON_WINDOWS = /^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/i;

/**
 * Whether a path stays inside its package, and means one and the same file on every system.
 *
 * @example
 * safeAppPath('styles/bold.md'); // true; '../x', 'C:/x' and 'a\\b' are not
 */
export function safeAppPath(path: string): boolean {
  if (
    typeof path !== 'string' ||
    path.length > 240 ||
    path !== path.normalize('NFC') ||
    /[\\:*?"<>|\p{C}]/u.test(path)
  )
    return false;
  return path
    .split('/')
    .every(
      (name) => name !== '' && name !== '__proto__' && !/[. ]$/.test(name) && !RESERVED_ON_WINDOWS.test(name),
    );
}

export const PATH_RULE =
  'a path is relative, joined by "/", in Unicode form NFC and up to 240 characters long, and has no "..", none of \\ : * ? " < > |, no name that ends in a dot or a space, and none that Windows reserves, such as "aux"';

export const appPath = z.string().refine(safeAppPath, PATH_RULE);
export const sha256Hex = z.string().regex(/^[0-9a-f]{64}$/, 'expected a SHA-256 in lower-case hex');

/** The first of these that stands twice, in any case. */
export function repeatedIn(names: string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(name.toUpperCase().toLowerCase()).size);
}

const text = z.string().min(1);
const id = z.string().regex(APP_ID, 'use up to 64 lower-case letters and digits, joined by ".", "_" or "-"');

const resourceSchema = z.strictObject({
  id,
  kind: z.enum(['design-rule', 'style', 'reference', 'template', 'font', 'delivery-spec', 'checklist']),
  path: appPath,
  sha256: sha256Hex,
  license: text,
  attribution: text.optional(),
});

/** The declaration of a resource pack. It adds no permission and no code. */
export const appResourcePackSchema = z.strictObject({
  contractVersion: z.literal(1),
  id,
  version: z
    .string()
    .regex(/^(?:0|[1-9]\d*)\.(?:0|[1-9]\d*)\.(?:0|[1-9]\d*)$/, 'use a plain version such as "1.0.0"'),
  targetAppId: id,
  appVersionRange: text.refine(validRange, 'use a semver range such as "^1.0.0"'),
  name: text,
  description: z.string(),
  industries: z.array(text),
  license: text,
  source: text.optional(),
  resources: z
    .array(resourceSchema)
    .min(1)
    .max(256)
    .refine((all) => !repeatedIn(all.map((resource) => resource.id)), 'two resources have one id')
    .refine((all) => !repeatedIn(all.map(({ path }) => path)), 'two resources have one path'),
});

export type AppResourcePack = z.infer<typeof appResourcePackSchema>;

/** Exactly what was read of a pack. */
export type AppResourceSnapshot = { packId: string; version: string; sha256: string };
