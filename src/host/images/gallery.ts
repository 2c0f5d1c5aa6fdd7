import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AppContractError, messageOf } from '../../sdk/errors.js';
import type { ImageResult, StoredImage } from '../../sdk/images.js';
import { sha256 } from '../digest.js';
import type { Store } from '../store/store.js';
import type { ImageRow } from '../store/tables.js';
import { writeAtomically } from '../write-atomically.js';

export type ImageOwner = Pick<ImageRow, 'scope' | 'appId'>;

/** The stored PNGs. An image that was generated has the id of its task. */
export class Gallery {
  readonly #root: string;
  readonly #store: Store;
  readonly #now: () => number;

  constructor(root: string, store: Store, now: () => number) {
    this.#root = root;
    this.#store = store;
    this.#now = now;
  }

  async save(
    owner: ImageOwner,
    id: string,
    encoded: Uint8Array,
    prompt: string | null,
  ): Promise<ImageResult> {
    const { previewOf, toPng } = await import('./pixels.js');
    const png = await toPng(encoded).catch((cause) => {
      const message = `What came back is not an image: ${messageOf(cause)}.`;
      throw new AppContractError('PROVIDER_ERROR', message, { disposition: 'provider_reported', cause });
    });
    const { width, height } = png;
    const row = {
      ...owner,
      id,
      prompt,
      width,
      height,
      bytes: png.bytes.length,
      sha256: sha256(png.bytes),
      createdAt: this.#now(),
    };
    const image = this.describe(row);
    await writeAtomically(image.path, png.bytes);
    await this.#store.write((db) => db.insertInto('images').values(row).execute());
    const text = 'The image is stored as a PNG at data.path; a preview follows.';
    return { text, data: image, content: [await previewOf(png)] };
  }

  async find({ scope, appId }: ImageOwner, ids: string[]): Promise<StoredImage[]> {
    if (ids.length === 0) return [];
    const rows = await this.#store.read((db) =>
      db
        .selectFrom('images')
        .selectAll()
        .where('scope', '=', scope)
        .where('appId', '=', appId)
        .where('id', 'in', ids)
        .execute(),
    );
    return rows.map((row) => this.describe(row));
  }

  /** The newest first, of one app or of all. */
  latest(owner: { scope: string; appId?: string }, limit: number, after?: ImageRow): Promise<ImageRow[]> {
    const { createdAt = Number.MAX_SAFE_INTEGER, id = '' } = after ?? {};
    return this.#store.read((db) =>
      db
        .selectFrom('images')
        .selectAll()
        .where((image) => image.and(owner))
        .where('createdAt', '<=', createdAt)
        .where((image) => image('createdAt', '<', createdAt).or('id', '<', id))
        .orderBy('createdAt', 'desc')
        .orderBy('id', 'desc')
        .limit(limit)
        .execute(),
    );
  }

  async read(owner: ImageOwner, id: string): Promise<Buffer> {
    const [image] = await this.find(owner, [id]);
    if (!image)
      throw new AppContractError('INVALID_TASK', 'This app has no image with that id. List its images.');
    return readFile(image.path);
  }

  describe({ id, scope, appId, sha256, bytes, width, height }: ImageRow): StoredImage {
    return { id, path: join(this.#root, scope, appId, 'images', `${id}.png`), sha256, bytes, width, height };
  }
}
