import { realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

const realOrNearest = (path: string): Promise<string> =>
  realpath(path).catch(async (error) =>
    dirname(path) === path ? Promise.reject(error) : join(await realOrNearest(dirname(path)), basename(path)),
  );

/** Whether a path is that folder or lies in it, also by way of a link. Neither need exist yet. */
export async function isInside(folder: string, path: string): Promise<boolean> {
  const way = relative(await realOrNearest(resolve(folder)), await realOrNearest(resolve(path)));
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}
