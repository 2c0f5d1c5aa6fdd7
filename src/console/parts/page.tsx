import type { ComponentChildren, VNode } from 'preact';
import { Icon } from './icon.js';
import { Scroller } from './scroller.js';

interface Props {
  title: ComponentChildren;
  lead?: ComponentChildren;
  parent?: { href: string; label: string };
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, lead, parent, tools, children }: Props): VNode {
  return (
    <Scroller label="Page" class="page-scroll">
      <div class="page">
        {parent && (
          <a class="back" href={parent.href}>
            <Icon name="back" /> {parent.label}
          </a>
        )}
        <header class="spread page-head">
          <div>
            <h1>{title}</h1>
            {lead && <p class="muted">{lead}</p>}
          </div>
          {tools}
        </header>
        {children}
      </div>
    </Scroller>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="section">
      <h2 class="eyebrow">{title}</h2>
      {children}
    </section>
  );
}
