import { realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { contains } from '../../platform/index.js';

const realOrNearest = (path: string): Promise<string> =>
  realpath(path).catch(async (error) =>
    dirname(path) === path ? Promise.reject(error) : join(await realOrNearest(dirname(path)), basename(path)),
  );

/** Whether a path is that folder or lies in it, also by way of a link. Neither need exist yet. */
export async function isInside(folder: string, path: string): Promise<boolean> {
  return contains(await realOrNearest(resolve(folder)), await realOrNearest(resolve(path)));
}
