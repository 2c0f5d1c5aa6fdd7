import type { ComponentChildren, VNode } from 'preact';
import { messageOf } from '../../sdk/index.js';
import { Icon } from './icon.js';
import { Text } from './text.js';

export function Notice({ children }: { children: ComponentChildren }): VNode {
  return (
    <div class="notice warn">
      <Icon name="alert" />
      <div>{children}</div>
    </div>
  );
}

/** Nothing, unless there is an error. */
export function Problem({ error, children }: { error: unknown; children?: ComponentChildren }): VNode | null {
  if (error === undefined) return null;
  return (
    <div class="notice bad" role="alert">
      <Icon name="alert" />
      <div>
        <Text lines>{messageOf(error)}</Text>
        {children}
      </div>
    </div>
  );
}
