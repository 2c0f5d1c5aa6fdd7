import type { VNode } from 'preact';
import { isContainer, type JsonValue } from '../../sdk/index.js';
import { Text } from '../parts/index.js';
import { LongText } from './long-text.js';

const ONE_LINE = 140;

/** A string is always quoted or boxed, and nothing else ever is. */
export function Scalar({ value }: { value: JsonValue }): VNode {
  if (typeof value !== 'string') {
    if (!isContainer(value)) return <span class="literal">{String(value)}</span>;
    return <span class="nothing">{Array.isArray(value) ? 'empty list' : 'no fields'}</span>;
  }
  if (value.length > ONE_LINE || value.includes('\n')) {
    return (
      <div class="long-string">
        <LongText text={value} />
      </div>
    );
  }
  return (
    <span class={/^[0-9a-f]{32,}$/.test(value) ? 'string hash' : 'string'}>
      <Text lines>{value}</Text>
    </span>
  );
}
