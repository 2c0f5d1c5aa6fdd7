import { readdirSync } from 'node:fs';
import { sep } from 'node:path';
import { findCycles } from './imports/cycles.mjs';
import { findImports } from './imports/find.mjs';
import { findGateBypasses } from './imports/gate.mjs';
import { judge, layerOf, targetOf } from './imports/judge.mjs';
import { readSource } from './imports/syntax.mjs';

const files = ['src', 'apps']
  .flatMap((top) =>
    readdirSync(top, { recursive: true }).map((file) => `${top}/${file.replaceAll(sep, '/')}`),
  )
  .filter((file) => /\.[cm]?[jt]sx?$/.test(file));

const sources = new Map(files.map((file) => [file, readSource(file)]));
const imports = new Map(files.map((file) => [file, findImports(sources.get(file).nodes)]));

function problemsOf(file) {
  if (!layerOf(file)) return [`${file}: it is in no layer`];
  const { nodes, lineAt } = sources.get(file);
  const refusedImports = imports.get(file).flatMap((found) => {
    const problem = judge(file, found);
    return problem ? { start: found.start, problem: `import of ${found.specifier ?? '?'}: ${problem}` } : [];
  });
  return [...refusedImports, ...findGateBypasses(file, nodes)].map(
    ({ start, problem }) => `${file}:${lineAt(start)}: ${problem}`,
  );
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
