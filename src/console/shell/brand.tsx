import type { VNode } from 'preact';

export function Brand(): VNode {
  return (
    <span class="brand">
      <img src="icon.svg" alt="" /> Gatehouse
    </span>
  );
}
