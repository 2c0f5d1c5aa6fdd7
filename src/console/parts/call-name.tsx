import type { VNode } from 'preact';
import { Text } from './text.js';

export function CallName({ appId, capabilityId }: { appId: string; capabilityId: string }): VNode {
  return (
    <span class="call-name">
      <span class="muted">
        <Text>{appId}</Text>
        {capabilityId && ' / '}
      </span>
      <Text>{capabilityId}</Text>
    </span>
  );
}
