import type { VNode } from 'preact';
import { askToNotify, permission } from '../inbox/index.js';
import { Icon, type IconName, numeral } from '../parts/index.js';
import { type Live, live, signOut, useCell } from '../state/index.js';
import { Brand } from './brand.js';
import { Membership } from './membership.js';
import { PAGES, type PageEntry } from './pages.js';

const CONNECTIONS: Record<Live['connection'], string> = {
  connecting: 'Connecting',
  online: 'Live',
  offline: 'Offline',
};

function Tool({ icon, label, onClick }: { icon: IconName; label: string; onClick(): void }): VNode {
  return (
    <button type="button" class={`quiet tool-${icon}`} aria-label={label} onClick={onClick}>
      <Icon name={icon} /> <span>{label}</span>
    </button>
  );
}

export function Sidebar({ current, onHelp }: { current?: PageEntry; onHelp(): void }): VNode {
  const { connection, waiting = [] } = useCell(live);
  const mayAsk = useCell(permission) === 'default';
  return (
    <>
      <header class="masthead">
        <Brand />
        <span class={`connection ${connection}`}>{CONNECTIONS[connection]}</span>
      </header>
      <nav class="navigation" aria-label="Pages">
        {PAGES.map((page) => (
          <a
            key={page.label}
            href={`#/${page.sections[0]}`}
            aria-current={page === current ? 'page' : undefined}
          >
            <Icon name={page.icon} /> {page.label}
            {page.showsWaiting && waiting.length > 0 && (
              <span class="waiting-count">{numeral(waiting.length)}</span>
            )}
          </a>
        ))}
      </nav>
      <Membership />
      <aside class="tools" aria-label="Console">
        {mayAsk && <Tool icon="bell" label="Notify me" onClick={askToNotify} />}
        <Tool icon="keyboard" label="Shortcuts" onClick={onHelp} />
        <Tool icon="leave" label="Sign out" onClick={signOut} />
      </aside>
    </>
  );
}
