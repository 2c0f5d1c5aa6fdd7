import { checkedId, ID, LONGEST_TEXT, LONGEST_TITLE } from './note.mjs';

/** @import { App } from './routes.mjs' */

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} description
 * @property {object} inputSchema
 * @property {{ readOnlyHint: boolean }} annotations
 * @property {(app: App, input: Record<string, unknown>) => Promise<object>} run
 */

const id = { type: 'string', pattern: ID.source };

/**
 * @param {object} properties
 * @param {string[]} required
 */
const objectOf = (properties, required) => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});

/**
 * @param {App} app
 * @param {Record<string, unknown>} input
 */
export async function deleteNote({ store, illustrator }, input) {
  await store.delete(input.id);
  illustrator.withdraw(checkedId(input.id));
  return { deleted: input.id };
}

/** @type {Tool[]} */
export const TOOLS = [
  {
    name: 'list',
    description: 'List the notes, the latest first, each with the start of its text.',
    inputSchema: objectOf({}, []),
    annotations: { readOnlyHint: true },
    run: ({ store }) => store.list(),
  },
  {
    name: 'read',
    description: 'Read one note whole, with its revision.',
    inputSchema: objectOf({ id }, ['id']),
    annotations: { readOnlyHint: true },
    run: ({ store }, input) => store.read(input.id),
  },
  {
    name: 'write',
    description: 'Create a note. To replace one, give its id and the revision that you read.',
    inputSchema: objectOf(
      {
        title: { type: 'string', maxLength: LONGEST_TITLE },
        text: { type: 'string', maxLength: LONGEST_TEXT, description: 'Plain text.' },
        id,
        revision: { type: 'integer', minimum: 1 },
      },
      ['title', 'text'],
    ),
    annotations: { readOnlyHint: false },
    async run({ store }, input) {
      const note = await store.write(input);
      return { id: note.id, revision: note.revision };
    },
  },
  {
    name: 'delete',
    description: 'Delete a note and its picture, for good.',
    inputSchema: objectOf({ id }, ['id']),
    annotations: { readOnlyHint: false },
    run: deleteNote,
  },
];
