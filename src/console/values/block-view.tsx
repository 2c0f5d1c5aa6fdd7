import { createContext, type VNode } from 'preact';
import { useContext, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import {
  type Block,
  Differ,
  firstLines,
  type Line,
  spansOf,
  textOf,
  uncomparedLines,
} from '../../review/index.js';
import { FIRST_CHARACTERS } from './long-text.js';
import { drawPieces } from './pieces.js';
import { useReveal } from './reveal.js';

/** One for each payload, whose blocks share its time. */
export const PayloadDiffer = createContext(new Differ());

/** Until the comparison has loaded, and if it cannot be, all of the block is shown without marks. */
function useLines(block: Block): Line[] {
  const differ = useContext(PayloadDiffer);
  const [compared, setCompared] = useState<{ block: Block; lines: Line[] }>();
  useLayoutEffect(() => {
    if (block.form !== 'code')
      differ.linesOf(block).then((lines) => setCompared({ block, lines }), reportError);
  }, [block, differ]);
  return useMemo(
    () => (compared?.block === block ? compared.lines : uncomparedLines(block)),
    [block, compared],
  );
}

function drawLine(line: Line, index: number): VNode {
  const Change = line.role === 'removed' ? 'del' : 'ins';
  return (
    <div key={index} class={`line ${line.role}`}>
      <code>
        {spansOf(line).map(({ changed, pieces }, at) =>
          changed ? <Change key={at}>{drawPieces(pieces)}</Change> : drawPieces(pieces),
        )}
      </code>
    </div>
  );
}

/** Code, a patch or an edit. Each real line starts with a number or a sign, which a wrapped one lacks. */
export function BlockView({ block }: { block: Block }): VNode {
  const lines = useLines(block);
  const length = useMemo(() => lines.reduce((sum, line) => sum + textOf(line).length, 0), [lines]);
  const [shown, reveal] = useReveal(length, FIRST_CHARACTERS, 'character');
  const drawn = useMemo(() => firstLines(lines, shown).map(drawLine), [lines, shown]);
  return (
    <div class={`block ${block.form}`}>
      {drawn}
      {reveal}
    </div>
  );
}
