import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { Icon } from './icon.js';
import { Scroller } from './scroller.js';

interface Props {
  title: string;
  wide?: boolean;
  footer?: ComponentChildren;
  onClose(): void;
  children: ComponentChildren;
}

export function Dialog({ title, wide, footer, onClose, children }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('.scroller')?.focus(); // so that the arrow keys scroll at once
  }, []);
  return (
    <dialog ref={dialog} class={wide ? 'wide' : undefined} aria-labelledby={titleId} onClose={onClose}>
      <header>
        <h2 id={titleId}>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={() => dialog.current?.close()}>
          <Icon name="close" />
        </button>
      </header>
      <Scroller label={title} class="stack">
        {children}
      </Scroller>
      {footer && <footer>{footer}</footer>}
    </dialog>
  );
}
