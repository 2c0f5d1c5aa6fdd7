import type { SelectQueryBuilder } from 'kysely';
import { sha256 } from '../../platform/index.js';
import {
  AppContractError,
  DAY_MS,
  type ImagePage,
  type ImageResult,
  messageOf,
  type StoredImage,
} from '../../sdk/index.js';
import {
  type Database,
  type Files,
  type ImageRow,
  imageFile,
  type Owner,
  type Store,
  type Tables,
} from '../../store/index.js';

/** Without an app, all of the account's. */
export interface ImageOwner {
  scope: string;
  appId?: string;
  /** Only these apps'. */
  apps?: readonly string[];
}

const DAILY_BYTES = 512 * 1024 * 1024;
const SHOWN = 'The whole PNG is at data.path, and is the MCP resource data.uri. A preview follows.';
const NOT_UPLOADED =
  'It is kept in the store, and goes to the bucket by itself as soon as it can, so do not generate it again.';

// sharp is loaded only when there is an image to look at.
const pixels = () => import('./pixels.js');

function imagesOf(
  db: Database,
  { scope, appId, apps }: ImageOwner,
): SelectQueryBuilder<Tables, 'images', ImageRow> {
  const all = db
    .selectFrom('images')
    .selectAll()
    .where((image) => image.and({ scope, appId }));
  return apps ? all.where('appId', 'in', apps) : all;
}

/** The stored PNGs. An image that was generated has the id of its task. */
export class ImageStore {
  constructor(
    private readonly files: Files,
    private readonly store: Store,
    private readonly now: () => number,
  ) {}

  get hasBucket(): boolean {
    return this.files.placement.bucket !== undefined;
  }

  /** Throws unless an image could be stored now. */
  check(): Promise<void> {
    return this.files.check();
  }

  /** An image with a prompt was paid for, and is kept even if the bucket does not take it. */
  async save(owner: Owner, id: string, encoded: Uint8Array, prompt: string | null): Promise<ImageResult> {
    const { previewOf, toPng } = await pixels();
    const decoded = await toPng(encoded).catch((cause) => {
      const message = `It is not a whole image (${messageOf(cause)})`;
      throw new AppContractError('INVALID_PARAMETERS', message, { cause });
    });
    const { bytes: png, width, height } = decoded;
    const row = {
      ...owner,
      id,
      prompt,
      width,
      height,
      bytes: png.length,
      sha256: sha256(png),
      createdAt: this.now(),
    };
    const { key } = imageFile(row);
    const delay = await (prompt === null
      ? this.files.write(key, png)
      : this.files.writeIrreplaceable(key, png));
    await this.store.write((db) =>
      db
        .insertInto('images')
        .values(row)
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
    const text = delay
      ? `The image is not in the bucket yet. ${NOT_UPLOADED} For the operator: ${delay} ${SHOWN}`
      : SHOWN;
    return { text, data: this.#describe(row), content: [await previewOf(decoded)] };
  }

  /** Saves an image that an app made itself. Nobody approves those, so there is a limit, and none is stored twice. */
  async keep(owner: Owner, encoded: Uint8Array): Promise<ImageResult> {
    const id = `image_${sha256(owner.scope + owner.appId + sha256(encoded)).slice(0, 16)}`;
    if ((await this.find(owner, [id])).length > 0) return this.show(owner, id);
    const { bytes } = await this.store.read((db) =>
      db
        .selectFrom('images')
        .select(({ fn }) => fn.sum('bytes').as('bytes'))
        .where((image) => image.and(owner))
        .where('prompt', 'is', null)
        .where('createdAt', '>', this.now() - DAY_MS)
        .executeTakeFirstOrThrow(),
    );
    if (Number(bytes) + encoded.length > DAILY_BYTES) {
      throw new AppContractError(
        'LIMIT_EXCEEDED',
        'An app may store 512 MiB of its own images in 24 hours. Make smaller ones, or try again later.',
      );
    }
    return this.save(owner, id, encoded, null);
  }

  async show(owner: ImageOwner, id: string): Promise<ImageResult> {
    const bytes = await this.read(owner, id); // first, since it brings the file to this machine
    const image = await this.get(owner, id);
    const preview = await (await pixels()).previewOf({ ...image, bytes });
    return { text: SHOWN, data: image, content: [preview] };
  }

  async find(owner: ImageOwner, ids: string[]): Promise<StoredImage[]> {
    if (ids.length === 0) return [];
    const rows = await this.store.read((db) => imagesOf(db, owner).where('id', 'in', ids).execute());
    return rows.map((row) => this.#describe(row));
  }

  async idOf({ scope, appId }: Owner, hash: string): Promise<string | undefined> {
    const image = await this.store.read((db) =>
      imagesOf(db, { scope, appId }).where('sha256', '=', hash).executeTakeFirst(),
    );
    return image?.id;
  }

  async get(owner: ImageOwner, id: string): Promise<StoredImage> {
    const [image] = await this.find(owner, [id]);
    if (!image)
      throw new AppContractError(
        'INVALID_TASK',
        'There is no image with that id here. List the images to find it.',
      );
    return image;
  }

  async read(owner: ImageOwner, id: string): Promise<Buffer> {
    const file = imageFile({ ...(await this.get(owner, id)), scope: owner.scope });
    const png = await this.files.read(file);
    if (png) return png;
    throw new AppContractError(
      'INVALID_TASK',
      `The file of this image is missing or was changed: ${this.files.origin(file.key)}. Restore it from a backup.`,
    );
  }

  /** Brings an image from the bucket to this machine, and gives its path. Empty if that cannot be done now. */
  fetchPath(owner: ImageOwner, id: string): Promise<string> {
    return this.read(owner, id).then(
      async () => (await this.get(owner, id)).path,
      () => '',
    );
  }

  /** The newest first. A cursor is the id of the last image of the page before. */
  async page(owner: ImageOwner, size: number, cursor?: string): Promise<ImagePage> {
    const last = cursor === undefined ? undefined : await this.get(owner, cursor);
    const before = last ? Date.parse(last.createdAt) : Number.MAX_SAFE_INTEGER;
    const rows = await this.store.read((db) =>
      imagesOf(db, owner)
        .where('createdAt', '<=', before)
        .where((image) => image('createdAt', '<', before).or('id', '<', last?.id ?? ''))
        .orderBy('createdAt', 'desc')
        .orderBy('id', 'desc')
        .limit(size + 1)
        .execute(),
    );
    const images = rows.slice(0, size).map((row) => this.#describe(row));
    return { images, ...(rows.length > size && { nextCursor: images.at(-1)?.id }) };
  }

  #describe({ scope, createdAt, ...row }: ImageRow): StoredImage {
    const { id, appId } = row;
    const path = this.files.pathIfHere(imageFile({ scope, ...row }).key);
    return {
      ...row,
      path,
      uri: `gatehouse://${appId}/images/${id}`,
      createdAt: new Date(createdAt).toISOString(),
    };
  }
}
