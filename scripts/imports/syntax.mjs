import { readFileSync } from 'node:fs';
import { parseAst } from 'vitest/node';

/** A syntax node and all that it holds. */
export function* nodesOf(value) {
  if (value === null || typeof value !== 'object') return;
  if (typeof value.type === 'string') yield value;
  for (const child of Object.values(value)) yield* nodesOf(child);
}

export function readSource(file) {
  const code = readFileSync(file, 'utf8');
  const program = parseAst(code, { lang: file.endsWith('x') ? 'tsx' : 'ts' }, file);
  return { nodes: [...nodesOf(program)], lineAt: (offset) => code.slice(0, offset).split('\n').length };
}
