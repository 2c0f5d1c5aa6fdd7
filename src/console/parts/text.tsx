import type { ComponentChild, VNode } from 'preact';
import { visible, visibleLine } from '../../sdk/index.js';

interface Props {
  children: string;
  /** Line breaks stay line breaks. Otherwise they are spelled out too. */
  lines?: boolean;
}

function marked(text: string, spell: (text: string) => string): ComponentChild[] {
  if (spell(text) === text) return [text];
  const runs: { hidden: boolean; text: string }[] = [];
  for (const character of text) {
    const spelled = spell(character);
    const hidden = spelled !== character;
    const last = runs.at(-1);
    if (last?.hidden === hidden) last.text += spelled;
    else runs.push({ hidden, text: spelled });
  }
  return runs.map((run, index) =>
    run.hidden ? (
      <mark key={index} class="escape" title="Hidden characters, spelled out">
        {run.text}
      </mark>
    ) : (
      run.text
    ),
  );
}

/** Whatever an app, a model or a client wrote. Only a real hidden character gets a mark, so typing "\u{1B}" cannot fake one. */
export function Text({ children, lines = false }: Props): VNode {
  return <bdi class={lines ? 'lines' : undefined}>{marked(children, lines ? visible : visibleLine)}</bdi>;
}
