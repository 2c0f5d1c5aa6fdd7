import { fieldsOf } from './note.mjs';
import { messageOf } from './refusal.mjs';

/** @import { Job } from './illustrator.mjs' */

const LEADS = new Map([
  ['TOOL_NOT_PERMITTED', 'The picture was not allowed.'],
  ['TOOL_APPROVAL_REQUIRED', 'Nobody approved the picture.'],
]);

/**
 * What a person is told when a picture does not come.
 * @param {unknown} error
 * @returns {Job}
 */
export function failureOf(error) {
  const { code, disposition } = fieldsOf(error);
  const detail = messageOf(error);
  if (disposition === 'unknown_after_dispatch') {
    const message = 'The picture may have been made and paid for, so it was not asked for again.';
    return { state: 'unknown', message, detail };
  }
  return { state: 'failed', message: LEADS.get(String(code)) ?? 'The picture could not be made.', detail };
}
