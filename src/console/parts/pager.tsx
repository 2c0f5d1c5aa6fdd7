import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

interface Paging {
  cursor?: string;
  older(cursor: string): void;
  newer(): void;
}

/** Goes back to the first page when the filter changes. */
export function usePaging(filter: string): Paging {
  const [state, setState] = useState({ filter, trail: [] as string[] });
  const trail = state.filter === filter ? state.trail : [];
  const turnTo = (next: string[]): void => {
    setState({ filter, trail: next });
    document.querySelector('.page-scroll')?.scrollTo(0, 0);
  };
  return {
    cursor: trail.at(-1),
    older: (cursor) => turnTo([...trail, cursor]),
    newer: () => turnTo(trail.slice(0, -1)),
  };
}

export function Pager({ paging, next }: { paging: Paging; next?: string }): VNode | null {
  if (!paging.cursor && !next) return null;
  return (
    <nav class="pager" aria-label="Paging">
      <button type="button" disabled={!paging.cursor} onClick={paging.newer}>
        Newer
      </button>
      <button type="button" disabled={!next} onClick={() => next && paging.older(next)}>
        Older
      </button>
    </nav>
  );
}
