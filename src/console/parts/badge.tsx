import type { VNode } from 'preact';
import { Text } from './text.js';

export type Tone = 'plain' | 'good' | 'warn' | 'bad' | 'busy';

export interface Label {
  text: string;
  tone: Tone;
}

export function Badge({ text, tone }: Label): VNode {
  return (
    <span class={`badge ${tone}`}>
      <Text>{text}</Text>
    </span>
  );
}
