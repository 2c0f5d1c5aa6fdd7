import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted, numeral } from '../parts/index.js';
import { useStaysFolded } from './folds.js';

const SMALLEST_STEP = 200;

/** How many of `total` things to draw, and the control that says what is left and draws it. */
export function useReveal(total: number, first: number, noun: string): [number, VNode | null] {
  const [asked, setAsked] = useState(0);
  const shown = Math.min(total, Math.max(asked, first));
  if (!useStaysFolded(shown < total)) return [total, null];
  const step = Math.max(SMALLEST_STEP, shown);
  return [
    shown,
    <div key="reveal" class="cluster fine reveal">
      <span>{counted(total - shown, `more ${noun}`)} not shown</span>
      {shown + step < total && (
        <button type="button" class="small" onClick={() => setAsked(shown + step)}>
          Show {numeral(step)} more
        </button>
      )}
      <button type="button" class="small" onClick={() => setAsked(Number.POSITIVE_INFINITY)}>
        Show all {numeral(total)}
      </button>
    </div>,
  ];
}
