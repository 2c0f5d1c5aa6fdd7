import { part, say } from './dom.mjs';

/** @import { Summary } from '../node/note.mjs' */
/** @import { Listing } from '../node/store.mjs' */

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** @type {Map<string, HTMLElement>} Rows are kept, so that a save cannot take one from under a click. */
const rows = new Map();

/** @param {() => void} onOpen */
function newRow(onOpen) {
  const button = document.createElement('button');
  button.append(...['strong', 'span', 'time'].map((tag) => document.createElement(tag)));
  button.onclick = onOpen;
  const row = document.createElement('li');
  row.append(button);
  return row;
}

/**
 * @param {HTMLElement} row
 * @param {Summary} note
 * @param {boolean} isOpen
 */
function fill(row, { title, excerpt, updatedAt }, isOpen) {
  const lines = [title.trim() || 'Untitled', excerpt, WHEN.format(new Date(updatedAt))];
  row.firstElementChild?.setAttribute('aria-current', String(isOpen));
  for (const [at, line] of [...row.querySelectorAll('button > *')].entries())
    line.textContent = lines[at] ?? '';
}

/**
 * @param {Listing} listing
 * @param {string | undefined} openId
 * @param {(id: string) => void} onOpen
 */
export function drawList({ notes, damaged }, openId, onOpen) {
  const list = part('list');
  for (const [id, row] of rows) {
    if (notes.some((note) => note.id === id)) continue;
    row.remove();
    rows.delete(id);
  }
  for (const [at, note] of notes.entries()) {
    const row = rows.get(note.id) ?? newRow(() => onOpen(note.id));
    rows.set(note.id, row);
    fill(row, note, note.id === openId);
    if (list.children[at] !== row) list.insertBefore(row, list.children[at] ?? null);
  }
  part('none').hidden = notes.length > 0;
  say('damaged', damaged.length > 0 ? ['Damaged, and left untouched:', ...damaged].join('\n') : '');
}
