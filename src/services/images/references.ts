import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { confinePath, type PathBounds, sha256 } from '../../platform/index.js';
import { AppContractError, codeOf, messageOf } from '../../sdk/index.js';
import { imageFolder } from '../../store/index.js';
import type { ImageOwner, ImageStore } from './image-store.js';
import type { ReferenceFacts } from './provider.js';

const MAX_BYTES = 32 * 1024 * 1024; // of one request; half of what may wait for approval
const IMAGE_ID = /^(.*[\\/])?((?:task|image)_[0-9a-f]{16})(?:\.png)?$/;

interface Snapshot {
  references: ReferenceFacts[];
  attachments: Map<string, Buffer>;
}

interface Sources extends PathBounds {
  imageStore: ImageStore;
  owner: ImageOwner;
}

const tooLarge = (): AppContractError =>
  new AppContractError(
    'LIMIT_EXCEEDED',
    'The references of one request are limited to 32 MiB. Use fewer or smaller ones.',
  );
const invalid = (problem: string): AppContractError => new AppContractError('INVALID_PARAMETERS', problem);

async function readInRoots(given: string, bounds: PathBounds, room: number): Promise<[string, Buffer]> {
  const path = await confinePath(given, bounds);
  // Without these flags, a link put there since would be followed, and a pipe would never open.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(
    (error) => {
      throw invalid(`${path} cannot be read (${codeOf(error)}). Check the path.`);
    },
  );
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw invalid(`${path} is not a file.`);
    if (stats.size > room) throw tooLarge();
    return [path, await file.readFile()];
  } finally {
    await file.close();
  }
}

async function read(
  given: string,
  sources: Sources,
  room: number,
): Promise<[source: string, content: Buffer]> {
  // A reply names an image by its id, its URI and its path in any replica's home, and any of them will do.
  const [, place, id] = IMAGE_ID.exec(given.slice(0, 4096)) ?? [];
  const inAHome =
    place?.startsWith(sources.home) ||
    place?.replaceAll('\\', '/').endsWith(imageFolder({ ...sources.owner, appId: sources.appId }));
  if (id && (!place || place.startsWith('gatehouse://') || inAHome))
    return [id, await sources.imageStore.read(sources.owner, id)];
  const prefix = /^data:[^,]{0,100};base64,/i.exec(given)?.[0];
  if (prefix) return ['a data URL', Buffer.from(given.slice(prefix.length), 'base64')];
  if (/^[a-z][a-z0-9+.-]+:/i.test(given)) {
    throw invalid(
      "No URL is fetched. Give an earlier image's id, a base64 data URL, or the path of a file inside the roots.",
    );
  }
  return readInRoots(given, sources, room);
}

/** Reads each reference now, so that what is sent later is what the approver saw. */
export async function snapshotReferences(given: string[], sources: Sources): Promise<Snapshot> {
  const { toReference } = await import('./pixels.js');
  const snapshot: Snapshot = { references: [], attachments: new Map() };
  let room = MAX_BYTES;
  for (const [index, reference] of given.entries()) {
    const [source, original] = await read(reference, sources, room);
    if (original.length > room) throw tooLarge();
    const { content, ...facts } = await toReference(original).catch((error) => {
      throw invalid(
        `Reference ${index + 1} is not a whole PNG, JPEG, WebP, GIF, TIFF or AVIF image: ${messageOf(error)}.`,
      );
    });
    room -= content.length;
    if (room < 0) throw tooLarge();
    const hash = sha256(content);
    snapshot.references.push({ source, ...facts, bytes: content.length, sha256: hash });
    snapshot.attachments.set(hash, content);
  }
  return snapshot;
}
