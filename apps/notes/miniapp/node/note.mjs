import { Refusal } from './refusal.mjs';

/**
 * @typedef {object} Note
 * @property {string} id
 * @property {string} title
 * @property {string} text
 * @property {number} revision Counts the changes of title and text.
 * @property {string} updatedAt
 * @property {string} [picture] The name of its picture's file.
 */

/** @typedef {Omit<Note, 'text'> & { excerpt: string }} Summary */

export const ID = /^[a-z0-9][a-z0-9-]{0,63}$/; // safe in a file name on every system
export const LONGEST_TITLE = 200;
export const LONGEST_TEXT = 100_000;
const PICTURE = /^[0-9a-f-]{36}\.(?:png|jpeg|webp)$/;
const EXCERPT = 140;

/**
 * @param {unknown} value
 * @returns {Record<string, unknown>} Empty for what is not an object.
 */
export const fieldsOf = (value) => (typeof value === 'object' ? { ...value } : {});

/** @param {unknown} id */
export function checkedId(id) {
  if (typeof id === 'string' && ID.test(id)) return id;
  throw new Refusal(400, 'An id is up to 64 lower-case letters, digits and hyphens.');
}

/** @param {Record<string, unknown>} given */
export function checkedDraft({ title, text, revision = 0 }) {
  if (typeof title !== 'string' || title.length > LONGEST_TITLE || /[\r\n]/.test(title))
    throw new Refusal(400, `A title is one line of up to ${LONGEST_TITLE} characters.`);
  if (typeof text !== 'string' || text.length > LONGEST_TEXT)
    throw new Refusal(400, `A note's text is up to ${LONGEST_TEXT} characters.`);
  if (typeof revision !== 'number' || !Number.isSafeInteger(revision))
    throw new Refusal(400, 'A revision is a whole number.');
  return { title, text, revision };
}

/**
 * @param {string} id
 * @param {Uint8Array} bytes
 * @returns {Note | undefined} Nothing if the file is damaged.
 */
export function parseNote(id, bytes) {
  try {
    const saved = fieldsOf(JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes)));
    const { updatedAt, picture } = saved;
    const draft = checkedDraft(saved);
    if (draft.revision < 1 || typeof updatedAt !== 'string' || Number.isNaN(Date.parse(updatedAt)))
      return undefined;
    if (picture !== undefined && (typeof picture !== 'string' || !PICTURE.test(picture))) return undefined;
    return { id, ...draft, updatedAt, picture };
  } catch {
    return undefined;
  }
}

/**
 * @param {Note} note
 * @returns {Summary}
 */
export function summaryOf({ text, ...note }) {
  return { ...note, excerpt: text.trim().replace(/\s+/g, ' ').slice(0, EXCERPT).toWellFormed() };
}
