import type { ImagePage } from '../../sdk/images.js';
import type { Services } from '../services.js';
import type { Ledger } from '../tasks/ledger.js';
import type { Gallery, ImageOwner } from './gallery.js';

const PAGE_SIZE = 60;
const REVIEW_EDGE = 2048; // large enough to read a document that an agent wants to send away

/** The images of all apps, as an approver sees them. */
export class Album {
  readonly #services: Services;
  readonly #gallery: Gallery;
  readonly #ledger: Ledger;

  constructor(services: Services, gallery: Gallery, ledger: Ledger) {
    this.#ledger = ledger;
    this.#services = services;
    this.#gallery = gallery;
  }

  /** The newest first. */
  page({ app, cursor }: { app?: string; cursor?: string }): Promise<ImagePage> {
    return this.#gallery.page({ ...this.#account(), appId: app }, PAGE_SIZE, cursor);
  }

  png(id: string): Promise<Buffer> {
    return this.#gallery.read(this.#account(), id);
  }

  /** A small WebP. */
  async thumbnail(id: string): Promise<Buffer> {
    return (await import('./pixels.js')).thumbnailOf(await this.png(id));
  }

  /** A WebP of an image that a request's payload names by its hash: one that is attached, or that its app has stored. */
  async ofRequest(taskId: string, sha256: string): Promise<Buffer> {
    const task = await this.#ledger.getVisible(this.#services.session(), taskId);
    const attached = (await this.#ledger.attachments(task, sha256)).get(sha256);
    const stored = await this.#services.store.read((db) =>
      db
        .selectFrom('images')
        .select('id')
        .where((image) => image.and({ scope: task.scope, appId: task.appId, sha256 }))
        .executeTakeFirst(),
    );
    return (await import('./pixels.js')).thumbnailOf(
      attached ?? (await this.png(stored?.id ?? '')),
      REVIEW_EDGE,
    );
  }

  #account(): ImageOwner {
    const { scope, apps } = this.#services.session();
    return { scope, apps };
  }
}
