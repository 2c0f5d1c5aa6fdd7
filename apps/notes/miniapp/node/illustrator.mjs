import { failureOf } from './failures.mjs';
import { fieldsOf } from './note.mjs';
import { Refusal } from './refusal.mjs';

/** @import { MiniAppToolCallResult, MiniAppToolClient } from 'gatehouse-mcp' */
/** @import { Note } from './note.mjs' */
/** @import { Store } from './store.mjs' */
/** @typedef {{ state: 'drawing' | 'waiting' | 'failed' | 'unknown', message: string, detail?: string }} Job */

const PROMPT_TEXT = 1200; // enough for a picture, and short enough for an approver to read
const DRAWING = /** @type {const} */ ({ state: 'drawing', message: 'Drawing…' });
const WAITING = /** @type {const} */ ({
  state: 'waiting',
  message: 'Waiting for your approval.',
  detail: 'Once you have approved it in the inbox, the picture is drawn and appears here.',
});

/** @param {Note} note */
const promptFor = ({ title, text }) =>
  `A warm, simple illustration without lettering, for this note:\n\n${title}\n${text.slice(0, PROMPT_TEXT).toWellFormed()}`;

/** @param {MiniAppToolCallResult} result */
function pictureIn(result) {
  const blocks = result.kind === 'mcp' ? result.content.map(fieldsOf) : [];
  if (result.kind === 'mcp' && result.isError)
    throw new Error(blocks.map(({ text }) => text ?? '').join(' '));
  const { data, mimeType } = blocks.find(({ type }) => type === 'image') ?? {};
  const format = /^image\/(png|jpeg|webp)$/.exec(String(mimeType))?.[1];
  if (!format || typeof data !== 'string') throw new Error('The answer held no image.');
  return { format, bytes: Buffer.from(data, 'base64') };
}

/** Asks the host for pictures. They cost money, so each is asked for once, and only by a person's click. */
export class Illustrator {
  #store;
  #tool;
  #onChange;
  /** @type {Map<string, Job>} */
  #jobs = new Map();
  /** @type {Map<string, AbortController>} */
  #running = new Map();

  /**
   * @param {Store} store
   * @param {MiniAppToolClient | undefined} tool
   * @param {() => void} onChange
   */
  constructor(store, tool, onChange) {
    this.#store = store;
    this.#tool = tool;
    this.#onChange = onChange;
  }

  jobs() {
    return [...this.#jobs];
  }

  /**
   * Resolves once the work has begun: an approval can take minutes.
   * @param {string} id
   */
  async begin(id) {
    const note = await this.#store.read(id);
    if (!(note.title + note.text).trim()) throw new Refusal(400, 'Write something first.');
    if (this.#running.has(id)) return;
    const stop = new AbortController();
    this.#running.set(id, stop);
    this.#report(id, DRAWING);
    this.#draw(note, stop.signal)
      .then(() => undefined, failureOf)
      .then((failure) => {
        this.#running.delete(id);
        this.#report(id, stop.signal.aborted ? undefined : failure);
      });
  }

  /**
   * For a note that is gone: its request leaves the inbox.
   * @param {string} id
   */
  withdraw(id) {
    this.#running.get(id)?.abort();
    this.#report(id, undefined);
  }

  /**
   * @param {Note} note
   * @param {AbortSignal} signal
   */
  async #draw(note, signal) {
    const listed = await this.#tool?.list({ signal });
    const generate = listed?.tools.find(
      (one) => one.kind === 'mcp' && one.server === 'images' && one.tool === 'generate',
    );
    if (!this.#tool || !generate)
      throw new Error('No image tool was found. It needs an app "images" with a tool "generate".');
    if (generate.permission === 'ask') this.#report(note.id, WAITING);
    const result = await this.#tool.call(
      generate.name,
      { prompt: promptFor(note), aspectRatio: '16:9' },
      { signal },
    );
    await this.#store.setPicture(note.id, pictureIn(result));
  }

  /**
   * @param {string} id
   * @param {Job | undefined} job
   */
  #report(id, job) {
    if (job) this.#jobs.set(id, job);
    else this.#jobs.delete(id);
    this.#onChange();
  }
}
