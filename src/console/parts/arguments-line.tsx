import type { VNode } from 'preact';
import { summarizeArguments } from '../../review/index.js';
import type { JsonObject } from '../../sdk/index.js';
import { Text } from './text.js';

/** A call's recorded arguments, in the one line that a row has for them. */
export function ArgumentsLine({ of }: { of: JsonObject | null }): VNode | null {
  const line = of && summarizeArguments(of);
  return line ? (
    <span class="arguments-line">
      <Text>{line}</Text>
    </span>
  ) : null;
}
