import type { ComponentChildren, VNode } from 'preact';
import type { Resource } from '../state/index.js';
import { Problem } from './notice.js';

export function Loading(): VNode {
  return <p class="loading">Loading…</p>;
}

interface Props<T> {
  from: Resource<T>;
  children(data: T): ComponentChildren;
}

/** What was read last stays in view when a later read fails. */
export function Loaded<T>({ from: { data, error }, children }: Props<T>): VNode {
  return (
    <>
      <Problem error={error} />
      {data === undefined ? error === undefined && <Loading /> : children(data)}
    </>
  );
}
