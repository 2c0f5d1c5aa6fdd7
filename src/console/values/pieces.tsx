import type { ComponentChild, VNode } from 'preact';
import { type Piece, piecesOf } from '../../review/index.js';

/** The style sheet draws the quiet marks, so no text can fake one, and a copy has the real characters. */
export function drawPieces(pieces: Piece[]): ComponentChild[] {
  return pieces.map(({ kind, text }, index) => {
    if (kind === 'text') return text;
    return kind === 'hidden' ? (
      <mark key={index} class="escape" title="Hidden characters, spelled out">
        {text}
      </mark>
    ) : (
      <span key={index} class={`blank ${kind}`}>
        {text}
      </span>
    );
  });
}

/** A caller's text with its own line breaks. */
export function Prose({ text }: { text: string }): VNode {
  return <bdi class="lines">{drawPieces(piecesOf(text))}</bdi>;
}
