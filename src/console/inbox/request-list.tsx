import type { VNode } from 'preact';
import { numeral } from '../parts/index.js';
import { useReveal } from '../values/index.js';
import type { Entry } from './entries.js';
import { RequestRow } from './request-row.js';
import type { Selection } from './selection.js';

const FIRST_ROWS = 100;

interface Props {
  entries: Entry[];
  focusId?: string;
  selection: Selection;
  onClear(): void;
  onReviewSelected(): void;
}

export function RequestList({ entries, focusId, selection, onClear, onReviewSelected }: Props): VNode {
  const waiting = entries.filter(({ waits }) => waits).length;
  const selected = selection.entries.length;
  const upToFocus = entries.findIndex(({ id }) => id === focusId) + 1;
  const [shown, reveal] = useReveal(entries.length, Math.max(FIRST_ROWS, upToFocus), 'request');
  return (
    <div class="request-list">
      <header>
        <label>
          <input
            type="checkbox"
            aria-label="Select all"
            checked={selected > 0}
            indeterminate={selected > 0 && selected < waiting}
            disabled={waiting === 0}
            onChange={selected > 0 ? selection.clear : selection.selectAll}
          />
        </label>
        <h1>Inbox</h1>
        <span class="grow muted fine">{numeral(waiting)} waiting</span>
        {waiting < entries.length && (
          <button type="button" class="quiet small" aria-keyshortcuts="c" onClick={onClear}>
            Clear decided
          </button>
        )}
      </header>
      <div class="scroller">
        <ul aria-label="Requests">
          {entries.slice(0, shown).map((entry) => (
            <RequestRow
              key={entry.id}
              entry={entry}
              focused={entry.id === focusId}
              selected={selection.entries.includes(entry)}
              selectable={selection.hasRoom}
              onToggle={() => selection.toggle(entry)}
            />
          ))}
        </ul>
        {reveal}
      </div>
      {selected > 0 && (
        <footer>
          <button type="button" class="primary" aria-keyshortcuts="b" onClick={onReviewSelected}>
            Review {selected} together
          </button>
        </footer>
      )}
    </div>
  );
}
