import { cpus } from 'node:os';
import audit from './audit.mjs';
import hub from './hub.mjs';
import team from './team.mjs';

const BENCHMARKS = { hub, audit, team };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);

console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}\n\n| Measure | Result |\n|---|---|`,
);
for (const name of wanted) {
  if (!BENCHMARKS[name])
    throw new Error(`There is no benchmark "${name}". Choose from ${Object.keys(BENCHMARKS).join(', ')}.`);
  for (const row of await BENCHMARKS[name]()) console.log(`| ${row.join(' | ')} |`);
}
