import type { ComponentChildren, VNode } from 'preact';
import { Icon, type IconName } from './icon.js';

interface Props {
  icon: IconName;
  title: string;
  children: ComponentChildren;
}

export function Empty({ icon, title, children }: Props): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}
