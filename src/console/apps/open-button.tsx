import type { VNode } from 'preact';
import type { AppSummary } from '../../host/index.js';
import { Icon } from '../parts/index.js';
import { type Action, path, send } from '../state/index.js';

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

/** An installed app's page opens in a frame of the console, and a Mini App's in a tab. */
export function OpenButton({
  app,
  action: { busy, run },
}: {
  app: AppSummary;
  action: Action;
}): VNode | null {
  if (app.hasFrame) {
    return (
      <a class="button primary" href={path`#/open/${app.id}`}>
        Open
      </a>
    );
  }
  if (!app.hasPage) return null;
  return (
    <button type="button" class="primary" disabled={busy} onClick={() => run(() => openPage(app.id))}>
      <Icon name="open" /> Open
    </button>
  );
}
