import type { ComponentChildren, VNode } from 'preact';

interface Props {
  label: string;
  class?: string;
  children: ComponentChildren;
}

export function Scroller({ label, class: name = '', children }: Props): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can scroll only what it can focus
    <section class={`scroller ${name}`} aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}
