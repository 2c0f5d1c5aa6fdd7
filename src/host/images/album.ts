import { readFile } from 'node:fs/promises';
import { AppContractError } from '../../sdk/errors.js';
import type { StoredImage } from '../../sdk/images.js';
import type { Services } from '../services.js';
import { beginSession } from '../session.js';
import type { ImageRow } from '../store/tables.js';
import type { Gallery } from './gallery.js';

const PAGE_SIZE = 60;

export type AlbumImage = StoredImage & Pick<ImageRow, 'appId' | 'prompt'> & { createdAt: string };

export interface AlbumPage {
  images: AlbumImage[];
  nextCursor?: string;
}

/** The images of all apps, as an approver sees them. */
export class Album {
  readonly #services: Services;
  readonly #gallery: Gallery;

  constructor(services: Services, gallery: Gallery) {
    this.#services = services;
    this.#gallery = gallery;
  }

  /** The newest first. */
  async page({ app, cursor }: { app?: string; cursor?: string }): Promise<AlbumPage> {
    const { scope } = beginSession(this.#services.currentScope);
    const last = cursor === undefined ? undefined : await this.#row(cursor);
    const rows = await this.#gallery.latest({ scope, appId: app }, PAGE_SIZE + 1, last);
    const images = rows.slice(0, PAGE_SIZE).map((row) => ({
      ...this.#gallery.describe(row),
      appId: row.appId,
      prompt: row.prompt,
      createdAt: new Date(row.createdAt).toISOString(),
    }));
    return { images, ...(rows.length > PAGE_SIZE && { nextCursor: images.at(-1)?.id }) };
  }

  async png(id: string): Promise<Buffer> {
    return readFile(this.#gallery.describe(await this.#row(id)).path);
  }

  /** A small WebP. */
  async thumbnail(id: string): Promise<Buffer> {
    return (await import('./pixels.js')).thumbnailOf(await this.png(id));
  }

  async #row(id: string): Promise<ImageRow> {
    const { scope } = beginSession(this.#services.currentScope);
    const row = await this.#services.store.read((db) =>
      db.selectFrom('images').selectAll().where('scope', '=', scope).where('id', '=', id).executeTakeFirst(),
    );
    if (!row) throw new AppContractError('INVALID_TASK', 'There is no such image.');
    return row;
  }
}
