import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { Icon } from '../parts/index.js';
import { useShortcuts } from '../state/index.js';
import type { Folds } from '../values/index.js';
import { useInputDelay } from './input-delay.js';

interface Props {
  /** Names what would be approved. When it changes, the button is disabled for a moment. */
  subject: string;
  label: string;
  disabled: boolean;
  scope?: 'page' | 'dialog';
  folds: Folds;
  onApprove(): void;
}

function DelayedButton({ subject, label, disabled, scope, onApprove }: Props): VNode {
  const ready = useInputDelay(subject) && !disabled;
  const pressedOn = useRef<string | undefined>(undefined);
  const button = useRef<HTMLButtonElement>(null);
  // A narrow window shows the list without the request.
  useShortcuts({ A: () => ready && button.current?.offsetParent && onApprove() }, scope);
  // A press counts only if it began on this same subject. A keyboard's click has no press, and a `detail` of 0.
  const onClick = ({ detail }: MouseEvent): void => {
    if (ready && (detail === 0 || pressedOn.current === subject)) onApprove();
  };
  const onPress = (): void => {
    pressedOn.current = ready ? subject : undefined;
  };
  return (
    <button
      ref={button}
      type="button"
      class="primary approve"
      aria-disabled={!ready}
      aria-keyshortcuts="Shift+A"
      onPointerDown={onPress}
      onClick={onClick}
    >
      <Icon name="check" /> {label}
    </button>
  );
}

/** Nothing is approved while a part of it is folded away. */
export function ApproveButton(props: Props): VNode {
  if (!props.folds.any) return <DelayedButton {...props} />;
  return (
    <button type="button" class="primary" onClick={props.folds.openAll}>
      Show the rest first
    </button>
  );
}
