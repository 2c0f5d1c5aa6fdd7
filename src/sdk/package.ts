import satisfies from 'semver/functions/satisfies.js';
import * as z from 'zod';
import { AppCatalog, assertShape } from './catalog.js';
import type { RegisteredApp } from './contract.js';
import { AppContractError } from './errors.js';
import { IMAGE_PERMISSION } from './images.js';
import { assertJsonObject, isJsonObject, isRecord } from './json.js';
import {
  appPath,
  appResourcePackSchema,
  PATH_RULE,
  repeatedIn,
  safeAppPath,
  sha256Hex,
} from './resource-pack.js';

export const PACKAGE_MANIFEST = 'package.json';
export const MAX_PACKAGE_FILES = 256;
export const MAX_PACKAGE_FILE_BYTES = 16 * 1024 * 1024;
export const MAX_PACKAGE_BYTES = 32 * 1024 * 1024;

const APP_KEYS = ['manifest', 'invocation', 'configuration'];
const IMAGE_PARAMETERS = ['prompt', 'aspectRatio', 'resolution', 'references', 'resources'];

/** The shape of a `.spkg`'s root `package.json`. `validateAppPackage` also checks that its parts agree. */
export const appPackageSchema = z.strictObject({
  formatVersion: z.literal(1),
  execution: z.literal('static-platform'),
  app: z.custom<RegisteredApp>(
    (app) => isRecord(app) && Object.keys(app).every((key) => APP_KEYS.includes(key)),
    'expected an object with "manifest", "invocation", perhaps "configuration", and no other key',
  ),
  bindings: z.record(z.string(), z.enum(['text.echo', 'images.generate'])),
  resourcePacks: z.array(appResourcePackSchema).max(64).default([]),
  files: z
    .record(
      appPath,
      z.strictObject({
        bytes: z.int().min(0).max(MAX_PACKAGE_FILE_BYTES, 'a file is limited to 16 MiB'),
        sha256: sha256Hex,
      }),
    )
    .refine(
      (files) => Object.keys(files).length <= MAX_PACKAGE_FILES,
      `a package is limited to ${MAX_PACKAGE_FILES} files`,
    )
    .refine(
      (files) => Object.values(files).reduce((sum, { bytes }) => sum + bytes, 0) <= MAX_PACKAGE_BYTES,
      'a package is limited to 32 MiB',
    ),
});

export type AppPackage = z.infer<typeof appPackageSchema>;

export function invalidPackage(problem: string): AppContractError {
  return new AppContractError('INVALID_PACKAGE', problem);
}

export function unsafePath(path: string): AppContractError {
  return invalidPackage(`The path "${path}" is unsafe: ${PATH_RULE}. Rename the file.`);
}

function checkFiles({ files, app }: AppPackage): void {
  const paths = Object.keys(files);
  const folders = new Set(
    paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))),
  );
  const twice = repeatedIn([PACKAGE_MANIFEST, ...paths, ...folders]);
  if (twice?.toLowerCase() === PACKAGE_MANIFEST)
    throw invalidPackage(
      `"${twice}" is the name of the package's own declaration. Rename it, or take it out.`,
    );
  if (twice)
    throw invalidPackage(`"${twice}" differs only in case from another name in the package. Rename it.`);
  const entry = app.manifest.ui?.entry;
  if (entry !== undefined && !(paths.includes(entry) && entry.endsWith('.html'))) {
    throw invalidPackage(`The UI entry "${entry}" must be an .html file of the package.`);
  }
}

function checkBindings({ bindings, app: { manifest, invocation } }: AppPackage): void {
  const stray = Object.keys(bindings).find(
    (id) => !invocation.capabilities.some((capability) => capability.id === id),
  );
  if (stray) throw invalidPackage(`The binding "${stray}" names no capability. Declare one, or take it out.`);
  for (const { id, inputSchema, permissions } of invocation.capabilities) {
    const binding = Object.hasOwn(bindings, id) && bindings[id];
    if (!binding) throw invalidPackage(`Bind the capability "${id}" to text.echo or images.generate.`);
    const undeclared = [...permissions, ...(binding === 'images.generate' ? [IMAGE_PERMISSION] : [])].find(
      (needed) => !manifest.permissions.includes(needed),
    );
    if (undeclared)
      throw invalidPackage(`"${id}" needs the permission ${undeclared}. Add it to the manifest.`);
    const parameters = Object.keys(isJsonObject(inputSchema.properties) ? inputSchema.properties : {});
    const needed = binding === 'text.echo' ? 'text' : 'prompt';
    if (!parameters.includes(needed))
      throw invalidPackage(`"${id}" is bound to ${binding}, and so needs the parameter "${needed}".`);
    const foreign =
      binding === 'images.generate' && parameters.find((key) => !IMAGE_PARAMETERS.includes(key));
    if (foreign)
      throw invalidPackage(
        `"${id}" cannot have the parameter "${foreign}". images.generate takes ${IMAGE_PARAMETERS.join(', ')}.`,
      );
  }
}

function checkPacks({ resourcePacks, files, app: { manifest } }: AppPackage): void {
  const twice = repeatedIn(resourcePacks.map(({ id }) => id));
  if (twice) throw invalidPackage(`Two resource packs have the id "${twice}".`);
  for (const { id, targetAppId, appVersionRange, resources } of resourcePacks) {
    if (
      targetAppId !== manifest.id ||
      !satisfies(manifest.version, appVersionRange, { includePrerelease: true })
    ) {
      throw invalidPackage(
        `The resource pack ${id} is for ${targetAppId} ${appVersionRange}, and this is ${manifest.id} ${manifest.version}. Correct its targetAppId or appVersionRange.`,
      );
    }
    const wrong = resources.find(({ path, sha256 }) => files[path]?.sha256 !== sha256);
    if (wrong)
      throw invalidPackage(
        Object.hasOwn(files, wrong.path)
          ? `The resource pack ${id} gives ${wrong.path} another SHA-256 than it has. Correct that, or leave it out when packing.`
          : `The resource pack ${id} names ${wrong.path}, which is no file of the package. Check the path and its case.`,
      );
  }
}

/**
 * Checks a package's declaration whole, and returns it. It does not see the files themselves.
 *
 * @example
 * const { app, files } = validateAppPackage(JSON.parse(text));
 */
export function validateAppPackage(value: unknown): AppPackage {
  assertJsonObject(value, 'The package');
  const unsafe = isRecord(value.files)
    ? Object.keys(value.files).find((path) => !safeAppPath(path))
    : undefined;
  if (unsafe !== undefined) throw unsafePath(unsafe);
  assertShape(appPackageSchema, value, 'INVALID_PACKAGE', 'The package is invalid');
  const declared = appPackageSchema.parse(value);
  const { manifest, configuration } = new AppCatalog([declared.app]).get(declared.app.manifest.id);
  // semver also reads "v1.0.0" and " 1.0.0", which would give one version several names in a market.
  if (!/^\d\S*$/.test(manifest.version))
    throw invalidPackage(`Write the version "${manifest.version}" plainly, as in "1.0.0".`);
  if (configuration?.credentialSlots?.length)
    throw invalidPackage('An installable app cannot have credential slots. Take them out.');
  if (configuration?.migrate !== undefined)
    throw invalidPackage('An installable app cannot have a migration. Take it out.');
  if (manifest.packageDependencies?.length)
    throw invalidPackage('An installable app cannot have dependencies. Put what it needs in its payload.');
  checkFiles(declared);
  checkBindings(declared);
  checkPacks(declared);
  return declared;
}
