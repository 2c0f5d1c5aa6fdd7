import type { VNode } from 'preact';
import { Dialog } from '../parts/index.js';
import { SHORTCUTS } from '../state/index.js';
import { PAGES } from './pages.js';

const ALL = [
  ...SHORTCUTS,
  { key: `1–${PAGES.length}`, does: 'Go to a page' },
  { key: 'Esc', does: 'Close, or go back' },
];

export function Help({ onClose }: { onClose(): void }): VNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl class="shortcuts">
        {ALL.map(({ key, does }) => (
          <div key={key} class="spread">
            <dt>{does}</dt>
            <dd>
              <kbd>{/^[A-Z]$/.test(key) ? `Shift + ${key}` : key}</kbd>
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
