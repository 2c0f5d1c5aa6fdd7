import { readFile, stat } from 'node:fs/promises';
import { type AppPackage, codeOf, IMAGE_PERMISSION, invalidPackage, visibleLine } from '../../sdk/index.js';
import { MAX_ARCHIVE_BYTES } from '../../services/market/index.js';

export async function readArchiveFile(file: string): Promise<Buffer> {
  const stats = await stat(file).catch((error) =>
    Promise.reject(invalidPackage(`${file} cannot be read (${codeOf(error)}). Check the path.`)),
  );
  if (!stats.isFile())
    throw invalidPackage(`${file} is not a file. Make one of a project with "gatehouse app pack".`);
  if (stats.size > MAX_ARCHIVE_BYTES)
    throw invalidPackage(`${file} is over the limit of 32 MiB for a package.`);
  return readFile(file);
}

const meaningOf = (permission: string): string =>
  permission === IMAGE_PERMISSION
    ? 'generate paid images, under your rules and budget'
    : 'unknown here, and grants nothing';

/** Each line is one line, so that an author's text cannot pass for a line of ours. */
export function describePackage({ app: { manifest, invocation }, bindings, files }: AppPackage): string {
  const permissions = manifest.permissions.map((permission) => `${permission} (${meaningOf(permission)})`);
  return [
    `${manifest.id} ${manifest.version}: ${manifest.name}. ${invocation.description.slice(0, 300)}`,
    `  Capabilities: ${Object.entries(bindings)
      .map(([id, binding]) => `${id} (${binding})`)
      .join(', ')}`,
    `  Files: ${Object.keys(files).length}`,
    `  Permissions: ${permissions.join(', ') || 'none'}`,
  ]
    .map(visibleLine)
    .join('\n');
}
