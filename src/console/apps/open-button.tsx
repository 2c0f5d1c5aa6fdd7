import type { VNode } from 'preact';
import { Icon } from '../parts/icon.js';
import type { Action } from '../state/action.js';
import { path, send } from '../state/api.js';

/** The tab is opened within the click, as pop-up blockers demand, and gets its address afterwards. */
async function openPage(appId: string): Promise<void> {
  const tab = window.open('', '_blank');
  if (!tab) throw new Error('The browser blocked the new tab. Allow pop-ups for the console, and try again.');
  tab.opener = null;
  try {
    tab.location.replace((await send<{ url: string }>('POST', path`/apps/${appId}/page`)).url);
  } catch (error) {
    tab.close();
    throw error;
  }
}

export function OpenButton({ appId, action: { busy, run } }: { appId: string; action: Action }): VNode {
  return (
    <button type="button" class="primary" disabled={busy} onClick={() => run(() => openPage(appId))}>
      <Icon name="open" /> Open
    </button>
  );
}
