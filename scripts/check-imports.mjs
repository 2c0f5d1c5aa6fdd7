import { readdirSync, readFileSync } from 'node:fs';
import { sep } from 'node:path';
import { findCycles } from './imports/cycles.mjs';
import { findImports } from './imports/find.mjs';
import { judge, layerOf, targetOf } from './imports/judge.mjs';

const files = ['src', 'apps']
  .flatMap((top) =>
    readdirSync(top, { recursive: true }).map((file) => `${top}/${file.replaceAll(sep, '/')}`),
  )
  .filter((file) => /\.[cm]?[jt]sx?$/.test(file));

const imports = new Map(files.map((file) => [file, findImports(file, readFileSync(file, 'utf8'))]));

function problemsOf(file) {
  if (!layerOf(file)) return [`${file}: it is in no layer`];
  return imports.get(file).flatMap((found) => {
    const problem = judge(file, found);
    return problem ? `${file}:${found.line}: import of ${found.specifier ?? '?'}: ${problem}` : [];
  });
}

/** Imports of types, and lazy ones, count too: a reader has to follow them all the same. */
function importedFiles(file) {
  const targets = imports.get(file).filter(({ specifier }) => specifier?.startsWith('.'));
  const spellings = targets.map(({ specifier }) => targetOf(file, specifier));
  const candidates = spellings.flatMap((path) =>
    ['.js', '.ts', '.tsx'].map((end) => path.replace(/\.js$/, end)),
  );
  return [...new Set(candidates)].filter((path) => imports.has(path));
}

const cycles = findCycles(new Map(files.map((file) => [file, importedFiles(file)])));
const problems = [...files.flatMap(problemsOf), ...cycles.map((cycle) => `A cycle: ${cycle.join(' → ')}`)];
if (problems.length > 0) {
  console.error(`${problems.join('\n')}\n\nThe layers are listed in scripts/imports/layers.mjs.`);
  process.exitCode = 1;
} else {
  console.log(`Imports point the right way in ${files.length} files.`);
}
