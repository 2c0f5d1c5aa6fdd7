import { mkdir, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Lends a new project this installation's packages, so that it runs before any `npm install`. */
export async function linkInstallation(folder: string, packages: string[]): Promise<void> {
  await mkdir(join(folder, 'node_modules'));
  for (const name of packages) {
    const ours = dirname(fileURLToPath(import.meta.resolve(`${name}/package.json`)));
    await symlink(ours, join(folder, 'node_modules', name), 'junction'); // needs no privilege on Windows
  }
}
