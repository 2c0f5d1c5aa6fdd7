import { lstat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { AppContractError } from 'gatehouse-mcp';
import { confinePath } from 'gatehouse-mcp/host';
import { systemCode, unlessUnreadable } from './failures.js';
import type { Context } from './inputs.js';
import type { Plan } from './plan.js';

export function confine(path: string, { configuration: { roots }, home }: Context): Promise<string> {
  return confinePath(path, { roots, home, appId: 'materials' });
}

/** Whether a path that was confined earlier is still allowed, and still leads to the same place. */
export async function isStillConfined(path: string, context: Context): Promise<boolean> {
  try {
    return (await confine(path, context)) === path;
  } catch (error) {
    if (error instanceof AppContractError) return false;
    throw error;
  }
}

export async function sourceFolder(given: string, context: Context): Promise<string> {
  const folder = await confine(given, context);
  if ((await lstat(folder).catch(unlessUnreadable))?.isDirectory()) return folder;
  const message = `There is no folder at ${JSON.stringify(folder)}. Check the path, and scan a folder that exists.`;
  throw new AppContractError('INVALID_PARAMETERS', message);
}

export async function exists(path: string): Promise<boolean> {
  return (await lstat(path).catch(unlessUnreadable)) !== undefined;
}

export async function nearestExisting(path: string): Promise<string> {
  return path === dirname(path) || (await exists(path)) ? path : nearestExisting(dirname(path));
}

/** The real path of a folder that a delivery could create. */
export async function newDestination(given: string, context: Context): Promise<string> {
  const destination = await confine(given, context);
  const problem = await lstat(destination).then(
    () => 'exists already, and a delivery never overwrites',
    (error: unknown) =>
      systemCode(error) === 'ENOENT' ? undefined : `cannot be created (${systemCode(error)})`,
  );
  if (!problem) return destination;
  const message = `The destination ${JSON.stringify(destination)} ${problem}. Name a new folder as destination.`;
  throw new AppContractError('INVALID_PARAMETERS', message);
}

/** By default next to the scanned folder, or inside it when it is a root. */
export async function destinationOf(
  { id, revision, folder, options }: Plan,
  context: Context,
): Promise<string> {
  if (options.destination) return options.destination;
  const parent = (await isStillConfined(dirname(folder), context)) ? dirname(folder) : folder;
  const stem = [...basename(folder)].slice(0, 50).join('');
  return join(parent, `${stem}-delivery-${id.slice(-6)}-r${revision}`);
}
