import { Conflict, call } from './api.mjs';

/** @import { Note } from '../node/note.mjs' */

/** The open note. What the person typed stays here until it is saved, or they drop it. */
export class Draft {
  /** @type {'saved' | 'edited' | 'conflict'} */
  state = 'saved';
  /** @type {Promise<void> | undefined} */
  #saving;

  /** @param {Note} note */
  constructor(note) {
    this.note = note;
  }

  /** @param {Pick<Note, 'title' | 'text'>} typed */
  edit(typed) {
    this.note = { ...this.note, ...typed };
    if (this.state === 'saved') this.state = 'edited';
  }

  /** Resolves with whether all of it is saved. */
  async save() {
    this.#saving ??= this.#saveEdits().finally(() => {
      this.#saving = undefined;
    });
    await this.#saving;
    return this.state === 'saved';
  }

  /** @param {number} revision The one to replace: 0 for a note that was deleted. */
  overrule(revision) {
    this.note = { ...this.note, revision };
    this.state = 'edited';
  }

  /** Takes in what was written elsewhere, unless the person has begun to type meanwhile. */
  async refresh() {
    const latest = await call('GET', `notes/${this.note.id}`);
    if (this.state === 'saved' && latest.revision > this.note.revision) this.note = latest;
  }

  async #saveEdits() {
    while (this.state === 'edited') {
      const sent = this.note;
      try {
        const { revision } = await call('PUT', `notes/${sent.id}`, sent);
        if (this.note === sent) this.state = 'saved';
        this.note = { ...this.note, revision };
      } catch (error) {
        if (!(error instanceof Conflict)) throw error;
        this.state = 'conflict';
      }
    }
  }
}
