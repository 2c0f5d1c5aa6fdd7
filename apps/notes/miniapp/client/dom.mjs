/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`The page has no #${id}.`);
}

/** @param {string} id */
export const part = (id) => element(id, HTMLElement);

/**
 * Always as text, never as markup. Without any, the element is hidden.
 * @param {string} id
 * @param {string} [text]
 */
export function say(id, text = '') {
  if (part(id).textContent !== text) part(id).textContent = text; // a screen reader would repeat it
  part(id).hidden = !text;
}
