import type { AppTask, AppTaskStatus } from '../../sdk/index.js';
import type { Label } from '../parts/index.js';

const BY_STATUS: Record<AppTaskStatus, Label> = {
  draft: { text: 'Draft', tone: 'plain' },
  'needs-approval': { text: 'Waiting', tone: 'warn' },
  'needs-input': { text: 'Needs input', tone: 'warn' },
  queued: { text: 'Approved', tone: 'busy' },
  running: { text: 'Running', tone: 'busy' },
  completed: { text: 'Done', tone: 'good' },
  failed: { text: 'Failed', tone: 'bad' },
  cancelled: { text: 'Cancelled', tone: 'plain' },
};

const BY_CODE = new Map<string | undefined, Label>([
  ['DENIED', { text: 'Denied', tone: 'bad' }],
  ['EXPIRED', { text: 'Expired', tone: 'plain' }],
  ['OUTCOME_UNKNOWN', { text: 'Outcome unknown', tone: 'warn' }],
]);

export function labelOf({ status, error }: AppTask): Label {
  return BY_CODE.get(error?.code) ?? BY_STATUS[status];
}

export function hasEnded({ status }: AppTask): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}
