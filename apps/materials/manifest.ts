import { join } from 'node:path';
import { MANIFEST_NAME } from './names.js';
import type { Delivery } from './review.js';
import { withSource } from './sources.js';

export const STAGING_PREFIX = 'incomplete-delivery-';

const FORMAT = 'gatehouse-materials/1';
const HEAD_BYTES = 64; // `format` is the first key

/** It names no absolute path, since it travels with the delivery. */
export function manifestOf({ plan, revision, bytes, files }: Delivery, deliveredAt: Date): string {
  const entries = files.map(({ to, from, bytes, sha256 }) => ({ path: to, source: from, bytes, sha256 }));
  return `${JSON.stringify({ format: FORMAT, plan, revision, deliveredAt, bytes, files: entries }, null, 2)}\n`;
}

export async function holdsOurManifest(folder: string): Promise<boolean> {
  const head = await withSource(join(folder, MANIFEST_NAME), (file) =>
    file.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0),
  );
  return head?.buffer.includes(`"${FORMAT}"`) ?? false;
}
