import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { pause } from '../state/index.js';
import { Icon } from './icon.js';

const FEEDBACK_MS = 2000;

export function CopyButton({ text }: { text: string }): VNode {
  const [label, setLabel] = useState('Copy');
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setLabel('Copied');
    } catch {
      setLabel('Copy it by hand'); // browsers offer no clipboard over plain HTTP to another machine
    }
    await pause(FEEDBACK_MS);
    setLabel('Copy');
  }
  return (
    <button type="button" class="small" onClick={copy} aria-live="polite">
      <Icon name={label === 'Copied' ? 'check' : 'copy'} /> {label}
    </button>
  );
}
