import type { Session, TaskRepository } from '../../host/index.js';
import type { ImagePage } from '../../sdk/index.js';
import type { ImageOwner, ImageStore } from './image-store.js';

const PAGE_SIZE = 60;
const REVIEW_EDGE = 2048; // large enough to read a document that an agent wants to send away

/** The images of all apps, as an approver sees them. */
export class ImageQueries {
  constructor(
    private readonly imageStore: ImageStore,
    private readonly tasks: TaskRepository,
    private readonly session: () => Session,
  ) {}

  /** The newest first. */
  page({ app, cursor }: { app?: string; cursor?: string }): Promise<ImagePage> {
    return this.imageStore.page({ ...this.#account(), appId: app }, PAGE_SIZE, cursor);
  }

  png(id: string): Promise<Buffer> {
    return this.imageStore.read(this.#account(), id);
  }

  /** A small WebP. */
  async thumbnail(id: string): Promise<Buffer> {
    return (await import('./pixels.js')).thumbnailOf(await this.png(id));
  }

  /** A WebP of an image that a request's payload names by its hash: one that is attached, or that its app has stored. */
  async ofRequest(taskId: string, sha256: string): Promise<Buffer> {
    const session = this.session();
    const task = await this.tasks.get(session.scope, taskId, session);
    const attached = (await this.tasks.attachments(task, sha256)).get(sha256);
    const storedId = await this.imageStore.idOf(task, sha256);
    return (await import('./pixels.js')).thumbnailOf(
      attached ?? (await this.png(storedId ?? '')),
      REVIEW_EDGE,
    );
  }

  #account(): ImageOwner {
    const { scope, apps } = this.session();
    return { scope, apps };
  }
}
