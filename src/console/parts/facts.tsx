import type { ComponentChild, VNode } from 'preact';
import { Text } from './text.js';

/** Labelled facts side by side. Those without a value are left out. */
export function Facts({ of }: { of: Record<string, ComponentChild> }): VNode {
  const known = Object.entries(of).filter(([, fact]) => fact);
  return (
    <dl class="facts">
      {known.map(([label, fact]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{typeof fact === 'string' ? <Text>{fact}</Text> : fact}</dd>
        </div>
      ))}
    </dl>
  );
}
