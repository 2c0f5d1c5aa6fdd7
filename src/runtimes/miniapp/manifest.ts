import { readFile, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import validVersion from 'semver/functions/valid.js';
import * as z from 'zod';
import { APP_ID, AppContractError, assertShape, codeOf, messageOf } from '../../sdk/index.js';

const PLUGIN_FILE = '.minimax-plugin/plugin.json';

const packagePath = z
  .string()
  .min(1)
  .refine(
    (path) => !/^\/|\\|:|(?:^|\/)\.\.(?:\/|$)/.test(path),
    'give a path inside the package, with "/" and without ".."',
  )
  .transform((path) => posix.normalize(path).replace(/\/$/, ''));

const route = z
  .string()
  .regex(
    /^(?!\/\/|\/?__mavis\/)[^?#\\:\s]*$/,
    'give a path such as "/app", with no origin, query or fragment, and outside /__mavis/',
  )
  .transform((path) => (path.startsWith('/') ? path : `/${path}`));

const pluginShape = z.object({
  schemaVersion: z.literal(1),
  name: z.string().regex(APP_ID, 'use up to 64 lower-case letters and digits, joined by ".", "_" or "-"'),
  version: z.string().refine(validVersion, 'use a semantic version such as "1.0.0"'),
  description: z.string().default(''),
  displayName: z.string().optional(),
});

const packageShape = z.object({ mcode: z.object({ schemaVersion: z.literal(2), miniApp: packagePath }) });

const miniAppShape = z
  .object({
    schemaVersion: z.literal(1),
    artifacts: z.object({ client: z.array(packagePath), node: z.array(packagePath) }),
    runtime: z.object({
      kind: z.literal('process'),
      entry: packagePath.refine((path) => /\.[cm]?js$/.test(path), 'must end in .js, .mjs or .cjs'),
    }),
    surface: z.object({ path: route }),
    mcpEndpoints: z.array(z.object({ server: z.string().regex(/^[\w-]{1,128}$/), path: route })).default([]),
    hostConnectorAccess: z.object({ providers: z.array(z.string().min(1)).default([]) }).prefault({}),
    toolAccess: z.array(z.literal('call')).default([]),
    agentAccess: z.array(z.enum(['session.run', 'session.read'])).default([]),
    agentConcurrency: z.int().min(1).max(32).default(4),
  })
  .refine(
    ({ mcpEndpoints }) => new Set(mcpEndpoints.map(({ server }) => server)).size === mcpEndpoints.length,
    'mcpEndpoints names one server twice',
  );

export type Manifest = z.infer<typeof pluginShape> &
  z.infer<typeof miniAppShape> & {
    folder: string;
    /** Changes when the package is updated. */
    edition: string;
  };

async function readPart<Shape extends z.ZodType>(
  folder: string,
  name: string,
  shape: Shape,
): Promise<z.infer<Shape>> {
  const file = join(folder, name);
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file)));
  } catch (cause) {
    const problem =
      codeOf(cause) === 'ENOENT'
        ? 'A Mini App needs this file, and it is missing.'
        : `It is not JSON in UTF-8: ${messageOf(cause)}`;
    throw new AppContractError('INVALID_APP', `${file}: ${problem}`, { cause });
  }
  assertShape(shape, value, 'INVALID_APP', file);
  return shape.parse(value);
}

export async function readManifest(folder: string): Promise<Manifest> {
  const plugin = await readPart(folder, PLUGIN_FILE, pluginShape);
  const { mcode } = await readPart(folder, 'package.json', packageShape);
  const miniApp = await readPart(folder, mcode.miniApp, miniAppShape);
  const statOf = (path: string) =>
    stat(join(folder, path)).catch(() => {
      throw new AppContractError(
        'INVALID_APP',
        `${join(folder, mcode.miniApp)} names "${path}", which does not exist.`,
      );
    });
  await Promise.all([...miniApp.artifacts.client, ...miniApp.artifacts.node].map(statOf));
  const { mtimeMs } = await statOf(miniApp.runtime.entry);
  return { ...plugin, ...miniApp, folder, edition: `${plugin.version} ${mtimeMs}` };
}
