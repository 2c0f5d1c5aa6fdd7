import type { VNode } from 'preact';
import { Text } from '../parts/index.js';
import { useReveal } from './reveal.js';

const FIRST_CHARACTERS = 6000;

export function LongText({ text, first = FIRST_CHARACTERS }: { text: string; first?: number }): VNode {
  const [shown, reveal] = useReveal(text.length, first, 'character');
  const splitsPair = (text.codePointAt(shown - 1) ?? 0) > 0xffff;
  return (
    <>
      <Text lines>{text.slice(0, splitsPair ? shown + 1 : shown)}</Text>
      {reveal}
    </>
  );
}
