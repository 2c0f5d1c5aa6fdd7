import type { ComponentType } from 'preact';
import { AppRoute } from '../apps/app-route.js';
import { AppsPage } from '../apps/apps-page.js';
import { AuditPage } from '../audit/audit-page.js';
import { ImagesPage } from '../images/images-page.js';
import { InboxPage } from '../inbox/inbox-page.js';
import { MarketPage } from '../market/market-page.js';
import type { IconName } from '../parts/icon.js';
import type { Route } from '../state/route.js';
import { TaskPage } from '../tasks/task-page.js';
import { TasksPage } from '../tasks/tasks-page.js';

export interface PageEntry {
  label: string;
  icon: IconName;
  /** The first segments of its addresses. The navigation links to the first. */
  sections: [string, ...string[]];
  View: ComponentType<Route>;
  /** For an address with an id, if `View` does not handle that. */
  Detail?: ComponentType<{ id: string; section: string }>;
  showsWaiting?: boolean;
}

/** In the order of the navigation, and of the number keys. */
export const PAGES: PageEntry[] = [
  { label: 'Inbox', icon: 'inbox', sections: ['', 'review'], View: InboxPage, showsWaiting: true },
  { label: 'Apps', icon: 'apps', sections: ['apps', 'open'], View: AppsPage, Detail: AppRoute },
  { label: 'Tasks', icon: 'tasks', sections: ['tasks'], View: TasksPage, Detail: TaskPage },
  { label: 'Images', icon: 'images', sections: ['images'], View: ImagesPage },
  { label: 'Audit', icon: 'audit', sections: ['audit'], View: AuditPage },
  { label: 'Market', icon: 'market', sections: ['market'], View: MarketPage },
];
