import satisfies from 'semver/functions/satisfies.js';
import validVersion from 'semver/functions/valid.js';
import validRange from 'semver/ranges/valid.js';
import * as z from 'zod';
import { HELP_WORDS } from './commands.js';
import { type AppCapability, type AppConfiguration, type RegisteredApp, SDK_VERSION } from './contract.js';
import { AppContractError, messageOf } from './errors.js';
import { asText } from './json.js';
import { validateAppSchema, validateAppValue } from './schema.js';

/** Safe as a folder name, in a URL and in a rule. */
export const APP_ID = /^(?=.{1,64}$)[a-z0-9]+(?:[._-][a-z0-9]+)*$/;
export const RESERVED_PREFIX = 'gatehouse.';

/** `Brave Search` becomes `brave-search`. Letters outside ASCII are spelled by their code points. */
export function toAppId(name: string): string {
  const ascii = name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/\p{M}/gu, '')
    .replace(/(?![a-z])\p{L}/gu, (letter) => `u${letter.codePointAt(0)?.toString(16)}`);
  const joined = ascii.replace(/[^a-z0-9]+/g, (gap) => (gap === '.' || gap === '_' ? gap : '-'));
  return joined.slice(0, 64).replace(/^[._-]|[._-]$/g, '') || 'app';
}

const text = z.string().min(1);
const texts = z.array(text);
const schemaObject = z.record(z.string(), z.unknown());

const capabilityShape = z.looseObject({
  id: z
    .string()
    .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,127}$/u, 'use letters, digits, "_", "." and "-"')
    .refine((id) => !id.startsWith(RESERVED_PREFIX), `ids that start with "${RESERVED_PREFIX}" are reserved`),
  name: text,
  aliases: z.array(z.string().regex(/^\S+$/, 'an alias is one word')),
  description: text,
  inputSchema: z.looseObject({ type: z.literal('object', 'the input must be an object') }),
  examples: texts,
  permissions: texts,
  requiresTask: z.boolean(),
  requiresConfirmation: z.boolean(),
});

const registrationShape = z.looseObject({
  manifest: z.looseObject({
    id: z.string().regex(APP_ID, 'use up to 64 lower-case letters and digits, joined by ".", "_" or "-"'),
    name: text,
    version: z.string().refine(validVersion, 'use a semantic version such as "1.0.0"'),
    sdkRange: text.refine(validRange, 'use a semver range such as ">=0.0.1 <1.0.0"'),
    aiRuntime: z.enum(['pi', 'custom', 'none']),
    permissions: texts,
    ui: z.looseObject({ entry: text }).optional(),
  }),
  invocation: z.looseObject({
    name: text,
    description: z.string(),
    help: z.string(),
    capabilities: z.array(z.unknown()).min(1, 'declare at least one capability'),
  }),
  configuration: z
    .looseObject({
      version: z.int().positive(),
      schema: schemaObject,
      defaults: schemaObject,
      credentialSlots: z.array(z.looseObject({ id: text, label: text })).optional(),
    })
    .optional(),
});

export function assertShape(shape: z.ZodType, value: unknown, code: string, subject: string): void {
  // Most shapes are checked once, at start, where compiling a faster check costs more than it saves.
  const issue = shape.safeParse(value, { jitless: true }).error?.issues[0];
  if (!issue) return;
  throw new AppContractError(
    code,
    `${subject}: ${[issue.path.join('.'), issue.message].filter(Boolean).join(': ')}.`,
  );
}

/** Checks everything about a declaration except its schemas. */
export function checkDeclaration(app: RegisteredApp): void {
  assertShape(registrationShape, app, 'INVALID_APP', 'The app declaration is invalid');
  const { manifest, invocation } = app;
  if (!satisfies(SDK_VERSION, manifest.sdkRange)) {
    const message = `${manifest.id} needs SDK ${manifest.sdkRange}, and this host implements ${SDK_VERSION}. Update the app's sdkRange.`;
    throw new AppContractError('INCOMPATIBLE_APP', message);
  }
  if (invocation.contractVersion !== 1) {
    throw new AppContractError('INCOMPATIBLE_APP', `${manifest.id} must declare contractVersion 1.`);
  }
  const pairs = [
    ['id', manifest.id, invocation.appId],
    ['version', manifest.version, invocation.version],
    ['UI entry', manifest.ui?.entry, invocation.uiEntry],
  ];
  for (const [field, inManifest, inContract] of pairs) {
    if (inManifest === inContract) continue;
    const message = `The ${field} of ${manifest.id} is "${inManifest}" in its manifest and "${asText(inContract)}" in its contract. Make them agree.`;
    throw new AppContractError('INVALID_APP', message);
  }
  checkCapabilities(manifest.id, invocation.capabilities);
}

function checkCapabilities(appId: string, capabilities: AppCapability[]): void {
  const taken = new Set<string>();
  for (const capability of capabilities) {
    assertShape(
      capabilityShape,
      capability,
      'INVALID_CAPABILITY',
      `${appId}/${asText(capability?.id)} is invalid`,
    );
    for (const word of new Set([capability.id, capability.name, ...capability.aliases])) {
      const shadows =
        word !== capability.id && (HELP_WORDS.includes(word) || word.startsWith(RESERVED_PREFIX));
      if (taken.has(word) || shadows) {
        const message = `"${word}" of ${appId}/${capability.id} already means something else. Choose another id, name or alias.`;
        throw new AppContractError('INVALID_CAPABILITY', message);
      }
      taken.add(word);
    }
  }
}

/** Runs `check`, and says what was being checked if it throws. */
export function explainFailure<T>(code: string, subject: string, check: () => T): T {
  try {
    return check();
  } catch (cause) {
    throw new AppContractError(code, `${subject}: ${messageOf(cause)}`, { cause });
  }
}

function checkSchemas({ manifest, invocation, configuration }: RegisteredApp): void {
  for (const { id, inputSchema } of invocation.capabilities) {
    explainFailure('INVALID_CAPABILITY', `${manifest.id}/${id}`, () => validateAppSchema(inputSchema));
  }
  if (!configuration) return;
  explainFailure('INVALID_CONFIGURATION', `The default configuration of ${manifest.id}`, () => {
    validateAppSchema(configuration.schema);
    validateAppValue(configuration.schema, configuration.defaults);
  });
}

/**
 * The checked declarations of apps. It runs none of their code.
 *
 * @example
 * const host = new ApplicationHost(new AppCatalog([registration]), root, () => scope);
 */
export class AppCatalog {
  readonly #apps = new Map<string, RegisteredApp>();

  constructor(apps: readonly RegisteredApp[] = []) {
    for (const app of apps) this.add(app);
  }

  add(app: RegisteredApp): void {
    checkDeclaration(app);
    checkSchemas(app);
    const { id } = app.manifest;
    if (this.#apps.has(id)) {
      throw new AppContractError('INVALID_APP', `Two apps have the id "${id}". Rename or remove one.`);
    }
    // A copy, so that what was checked cannot be changed afterwards.
    const { manifest, invocation, configuration } = app;
    const { migrate, ...declared } = configuration ?? {};
    const copied = configuration && {
      configuration: { ...(structuredClone(declared) as AppConfiguration), ...(migrate && { migrate }) },
    };
    this.#apps.set(id, { ...structuredClone({ manifest, invocation }), ...copied });
  }

  remove(appId: string): void {
    this.#apps.delete(appId);
  }

  has(appId: string): boolean {
    return this.#apps.has(appId);
  }

  get(appId: string): RegisteredApp {
    const app = this.#apps.get(appId);
    if (app) return app;
    throw new AppContractError('UNKNOWN_APP', `The catalog has no app "${appId}". Add it first.`);
  }

  list(): RegisteredApp[] {
    return [...this.#apps.values()];
  }
}
