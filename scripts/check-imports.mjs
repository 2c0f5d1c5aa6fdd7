import { readdirSync, readFileSync } from 'node:fs';
import { sep } from 'node:path';
import { findImports } from './imports/find.mjs';
import { judge, layerOf } from './imports/judge.mjs';

const files = ['src', 'apps']
  .flatMap((top) =>
    readdirSync(top, { recursive: true }).map((file) => `${top}/${file.replaceAll(sep, '/')}`),
  )
  .filter((file) => /\.[cm]?[jt]sx?$/.test(file));

function problemsOf(file) {
  if (!layerOf(file)) return [`${file}: it is in no layer`];
  return findImports(file, readFileSync(file, 'utf8')).flatMap((found) => {
    const problem = judge(file, found);
    return problem ? `${file}:${found.line}: import of ${found.specifier ?? '?'}: ${problem}` : [];
  });
}

const problems = files.flatMap(problemsOf);
if (problems.length > 0) {
  console.error(`${problems.join('\n')}\n\nThe layers are listed in scripts/imports/layers.mjs.`);
  process.exitCode = 1;
} else {
  console.log(`Imports point the right way in ${files.length} files.`);
}
