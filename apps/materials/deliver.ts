import { createHash } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { AppContractError, type CapabilityResult } from 'gatehouse-mcp';
import { copyVerified } from './copy.js';
import { stalePlan, systemCode } from './failures.js';
import type { Context } from './inputs.js';
import { manifestOf, STAGING_PREFIX } from './manifest.js';
import { MANIFEST_NAME } from './names.js';
import { mapFiles } from './parallel.js';
import { exists, isStillConfined, nearestExisting } from './places.js';
import { assertLatest, readPlan } from './plan-store.js';
import { assertUnchanged, type Delivery } from './review.js';

function destinationChanged(): AppContractError {
  const cause = 'The destination was taken or moved after the review, so nothing was delivered.';
  return stalePlan(cause, 'Ask for delivery to a new folder.');
}

async function assertFree(destination: string, context: Context): Promise<void> {
  if (!(await isStillConfined(destination, context)) || (await exists(destination)))
    throw destinationChanged();
}

async function fill(staging: string, { files, folder }: Delivery, context: Context): Promise<void> {
  for (const subfolder of new Set(files.map(({ to }) => dirname(to)))) {
    await mkdir(join(staging, subfolder), { recursive: true });
  }
  const folders = { source: folder, target: staging };
  await mapFiles(files, context, (file, signal) => copyVerified(file, folders, signal), 'Copying files');
}

/** Builds the delivery under a name that says it is incomplete. One rename then makes all of it appear. */
async function publish(delivery: Delivery, manifest: string, context: Context): Promise<void> {
  const { plan, revision, destination } = delivery;
  const staging = join(await nearestExisting(dirname(destination)), STAGING_PREFIX + context.task.id);
  await mkdir(staging);
  try {
    await fill(staging, delivery, context);
    await writeFile(join(staging, MANIFEST_NAME), manifest, { flag: 'wx', flush: true });
    await assertLatest(context.dataDir, plan, revision);
    await assertFree(destination, context);
    context.signal.throwIfAborted();
    await mkdir(dirname(destination), { recursive: true });
    // Should a rival get there first, this fails: a folder is never renamed over a file or a folder with content.
    await rename(staging, destination).catch(async (error: unknown) => {
      throw (await exists(destination)) ? destinationChanged() : error;
    });
  } catch (error) {
    await rm(staging, { recursive: true, force: true });
    throw error;
  }
}

export async function deliver(delivery: Delivery, context: Context): Promise<CapabilityResult> {
  const { plan, revision, destination, fileCount, bytes } = delivery;
  await assertUnchanged(await readPlan(context.dataDir, plan, revision), context);
  await assertFree(destination, context);
  const manifest = manifestOf(delivery, new Date());
  try {
    await publish(delivery, manifest, context);
  } catch (cause) {
    const code = systemCode(cause);
    if (!code) throw cause;
    const message = `Copying failed with ${code}, so nothing was delivered. Check the free space and permissions at the destination, then ask again.`;
    throw new AppContractError('PROVIDER_ERROR', message, { cause });
  }
  const manifestPath = join(destination, MANIFEST_NAME);
  return {
    text: 'Delivered, and every copy matches its SHA-256. Tell the person where the folder is.',
    data: { destination, manifest: manifestPath, files: fileCount, bytes },
    artifacts: [
      {
        id: 'delivery',
        kind: 'folder',
        name: basename(destination),
        resource: { type: 'local-directory', path: destination },
        bytes,
      },
      {
        id: 'manifest',
        kind: 'manifest',
        name: MANIFEST_NAME,
        resource: { type: 'local-file', path: manifestPath },
        mediaType: 'application/json',
        bytes: Buffer.byteLength(manifest),
        sha256: createHash('sha256').update(manifest).digest('hex'),
      },
    ],
  };
}
