import { mkdir, readdir, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { packageFile } from '../gateway/index.js';
import { AppContractError, codeOf, VERSION } from '../sdk/index.js';

async function assertEmpty(folder: string): Promise<void> {
  const taken = await readdir(folder).then(
    (names) => names.some((name) => name !== '.git' && name !== '.DS_Store'),
    (error) => codeOf(error) === 'ENOTDIR' || (codeOf(error) !== 'ENOENT' && Promise.reject(error)),
  );
  if (taken)
    throw new AppContractError(
      'INVALID_PARAMETERS',
      `${folder} is not an empty folder, and was left as it is. Name a new one.`,
    );
}

/** Copies `templates/<kind>`, and fills in `__ID__`, `__NAME__` and `__VERSION__`, which is the gateway's. */
export async function writeTemplate(
  kind: string,
  folder: string,
  app: { id: string; name: string },
): Promise<void> {
  await assertEmpty(folder);
  const template = packageFile(join('templates', kind));
  const words: Record<string, string> = { ...app, version: VERSION };
  for (const path of await readdir(template, { recursive: true })) {
    if ((await stat(join(template, path))).isDirectory()) continue;
    const text = await readFile(join(template, path), 'utf8');
    // npm leaves a .gitignore out of a package.
    const file = join(folder, path === 'gitignore' ? '.gitignore' : path);
    await mkdir(dirname(file), { recursive: true });
    const filled = text.replace(/__(ID|NAME|VERSION)__/g, (_all, key) => String(words[key.toLowerCase()]));
    await writeFile(file, filled, { flag: 'wx' });
  }
}

/** Lends a new project this installation's packages, so that it runs before any `npm install`. */
export async function linkInstallation(folder: string, packages: string[]): Promise<void> {
  await mkdir(join(folder, 'node_modules'));
  for (const name of packages) {
    const ours = dirname(fileURLToPath(import.meta.resolve(`${name}/package.json`)));
    await symlink(ours, join(folder, 'node_modules', name), 'junction'); // needs no privilege on Windows
  }
}
