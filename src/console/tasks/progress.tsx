import type { VNode } from 'preact';
import type { AppProgress } from '../../sdk/index.js';
import { numeral, Text } from '../parts/index.js';

export function Progress({ of: { completed, total, message } }: { of: AppProgress }): VNode {
  return (
    <span class="cluster muted fine progress">
      {total ? <progress aria-label="Progress" max={total} value={completed} /> : null}
      <span>
        {numeral(completed)}
        {total ? ` of ${numeral(total)}` : ''}
        {message && ' · '}
        <Text>{message ?? ''}</Text>
      </span>
    </span>
  );
}
