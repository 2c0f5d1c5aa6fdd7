import { messageOf } from './refusal.mjs';

/** @import { ServerResponse } from 'node:http' */
/** @import { MiniAppLogger } from 'gatehouse-mcp' */
/** @import { Job } from './illustrator.mjs' */
/** @import { Listing } from './store.mjs' */
/** @typedef {Listing & { jobs: [id: string, job: Job][] }} Snapshot */

/** Server-sent events. Each holds the whole state, so a page that reconnects has missed nothing. */
export class Feed {
  #read;
  #logger;
  /** @type {Set<ServerResponse>} */
  #pages = new Set();
  #sending = Promise.resolve();
  #isDue = false;

  /**
   * @param {() => Promise<Snapshot>} read
   * @param {MiniAppLogger} logger
   */
  constructor(read, logger) {
    this.#read = read;
    this.#logger = logger;
  }

  /** @param {ServerResponse} response */
  join(response) {
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
    response.once('close', () => this.#pages.delete(response));
    this.#pages.add(response);
    this.publish();
  }

  /** Changes that come while one event is being made share the next. */
  publish() {
    if (this.#isDue || this.#pages.size === 0) return;
    this.#isDue = true;
    this.#sending = this.#sending.then(() => this.#send());
  }

  async #send() {
    this.#isDue = false;
    try {
      const event = `data: ${JSON.stringify(await this.#read())}\n\n`;
      for (const page of this.#pages) page.write(event);
    } catch (error) {
      this.#logger.error(`The notes cannot be listed: ${messageOf(error)}`);
      for (const page of this.#pages) page.destroy();
    }
  }
}
