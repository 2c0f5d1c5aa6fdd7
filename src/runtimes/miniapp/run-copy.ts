import { copyFile, lstat, mkdir, opendir } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const MAX_FILES = 1024;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_BYTES = 64 * 1024 * 1024;
const LEFT_OUT = ['.git', 'node_modules'];

async function* filesIn(root: string, folder = ''): AsyncGenerator<[path: string, bytes: number]> {
  for await (const { name } of await opendir(join(root, folder))) {
    if (LEFT_OUT.includes(name)) continue;
    const path = join(folder, name);
    const stats = await lstat(join(root, path));
    if (stats.isDirectory()) yield* filesIn(root, path);
    else if (stats.isFile()) yield [path, stats.size];
    else
      throw new Error(
        `Its package may hold only files and folders, and ${path} is a link or a device. Put the file itself there.`,
      );
  }
}

/** Copies a package, so that the app cannot change it, and an update cannot change the running app. */
export async function makeRunCopy(folder: string, copy: string): Promise<void> {
  const paths: string[] = [];
  let total = 0;
  for await (const [path, bytes] of filesIn(folder)) {
    total += bytes;
    if (bytes > MAX_FILE_BYTES)
      throw new Error(`A file of its package is limited to 16 MiB, and ${path} is larger.`);
    if (total > MAX_BYTES || paths.push(path) > MAX_FILES)
      throw new Error('Its package is limited to 1,024 files and 64 MiB. Take out what it does not need.');
  }
  for (const path of paths) {
    await mkdir(dirname(join(copy, path)), { recursive: true, mode: 0o700 });
    await copyFile(join(folder, path), join(copy, path));
  }
}
