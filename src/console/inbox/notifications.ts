import { signal } from '@preact/signals';
import type { ApprovalSummary } from '../../host/index.js';
import { visibleLine } from '../../sdk/index.js';
import { callerOf, counted } from '../parts/index.js';
import { go, live, path } from '../state/index.js';

export const permission = signal<NotificationPermission>(
  'Notification' in window ? Notification.permission : 'denied',
);

export async function askToNotify(): Promise<void> {
  permission.value = await Notification.requestPermission();
}

/** It holds nothing of the payload, since a locked screen may show it. */
function notify(request: ApprovalSummary, others: number): void {
  const { id, digest, appId, capabilityId } = request;
  const body = `${callerOf(request)} asks for ${appId}/${capabilityId}`;
  const more = others > 0 ? `, with ${counted(others, 'more request')}` : '';
  // The tag makes one notification of those of several tabs.
  const notification = new Notification('Approval needed', { body: visibleLine(body + more), tag: digest });
  notification.onclick = () => {
    window.focus();
    go(path`/review/${id}`);
    notification.close();
  };
}

export function announceRequests(): void {
  let known: Set<string> | undefined;
  live.subscribe(({ waiting }) => {
    const [first, ...others] = waiting?.filter(({ digest }) => known && !known.has(digest)) ?? [];
    known = waiting && new Set(waiting.map(({ digest }) => digest));
    if (!first || document.hasFocus() || !('Notification' in window) || Notification.permission !== 'granted')
      return;
    try {
      notify(first, others.length);
    } catch {
      permission.value = 'denied'; // phones allow notifications only from a service worker
    }
  });
}
