import type { VNode } from 'preact';
import { startOf } from '../../review/index.js';
import { Prose } from './pieces.js';
import { useReveal } from './reveal.js';

export const FIRST_CHARACTERS = 6000;

export function LongText({ text, first = FIRST_CHARACTERS }: { text: string; first?: number }): VNode {
  const [shown, reveal] = useReveal(text.length, first, 'character');
  return (
    <>
      <Prose text={startOf(text, shown)} />
      {reveal}
    </>
  );
}
