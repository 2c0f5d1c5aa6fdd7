import { isJsonObject, type JsonValue } from '../../sdk/json.js';
import type { AppReply } from '../../sdk/reply.js';
import type { Services } from '../services.js';
import type { TaskRow } from '../store/tables.js';
import { Ledger } from '../tasks/ledger.js';
import type { Gallery } from './gallery.js';

/** For a store with a bucket. A kept reply names its images by their paths in the home that made it, and this gives them in ours. */
export class ImageLedger extends Ledger {
  readonly #gallery: Gallery;

  constructor(services: Services, gallery: Gallery) {
    super(services);
    this.#gallery = gallery;
  }

  override async reply(task: TaskRow): Promise<AppReply> {
    const reply = await super.reply(task);
    if ('data' in reply) await this.#localize(task.scope, reply.data);
    return reply;
  }

  async #localize(scope: string, value: JsonValue | undefined): Promise<void> {
    if (typeof value !== 'object' || value === null) return;
    if (isJsonObject(value) && typeof value.path === 'string' && typeof value.uri === 'string') {
      const [, appId, id] = /^gatehouse:\/\/([^/]+)\/images\/(\w+)$/.exec(value.uri) ?? [];
      if (id) value.path = await this.#gallery.fetchPath({ scope, appId }, id);
    }
    for (const part of Object.values(value)) await this.#localize(scope, part);
  }
}
