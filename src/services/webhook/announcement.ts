import type { ApprovalSummary } from '../../host/index.js';
import { visibleLine } from '../../sdk/index.js';

const LONGEST_NAME = 100;

// Slack reads the first three as markup. It links whatever looks like an address, so the others become look-alikes.
const HARMLESS: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '`': '\u02CB',
  '.': '\u2024',
  ':': '\u2236',
  '@': '\uFF20',
};

export interface Webhook {
  url: string;
  key: Buffer;
}

export interface Announcement {
  /** The same whenever, and by whichever process, this revision is sent. */
  id: string;
  body: string;
}

function quoted(name: string): string {
  const short = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name;
  return `\`${visibleLine(short).replace(/[&<>`.:@]/g, (sign) => HARMLESS[sign] ?? '')}\``;
}

/** Names each field that it takes, so that no payload or digest can come along. */
export function announcementOf(account: string, request: ApprovalSummary, reviewUrl: string): Announcement {
  const { appId, capabilityId, taskId, revision, requester, expiresAt } = request;
  const needsSecondPerson = request.second !== undefined;
  const from = requester === null ? '' : ` from ${quoted(requester)}`;
  const approval = needsSecondPerson ? "a second person's approval" : 'approval';
  return {
    id: `msg_${taskId}_${revision}`,
    body: JSON.stringify({
      type: 'approval.requested',
      text: `A call to ${quoted(`${appId}/${capabilityId}`)}${from} in the account ${quoted(account)} waits for ${approval}: <${reviewUrl}>`,
      account,
      appId,
      capabilityId,
      taskId,
      revision,
      requester,
      needsSecondPerson,
      expiresAt,
      reviewUrl,
    }),
  };
}
