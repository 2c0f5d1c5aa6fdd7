import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { posix } from 'node:path';
import { GROUPS, LAYERS, LOADERS } from './layers.mjs';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const ENTRIES = Object.keys(manifest.exports).map((entry) => posix.join(manifest.name, entry));

const matches = (pattern, name) =>
  pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern;

export function layerOf(path) {
  const [top, folder] = path.split('/');
  if (top === 'apps') return top;
  return top === 'src' && folder !== 'apps' && Object.hasOwn(LAYERS, folder) ? folder : undefined;
}

export const targetOf = (file, specifier) => posix.join(posix.dirname(file), specifier);

/** A folder is entered through its index. What is loaded lazily may be an inner folder, so that it loads alone. */
function judgeEntry(file, { specifier, isLazy }) {
  const target = targetOf(file, specifier);
  const steps = target.split('/').slice(0, -1);
  const entered = steps
    .map((_step, index) => steps.slice(0, index + 1).join('/'))
    .filter((folder) => !file.startsWith(`${folder}/`) && !GROUPS.includes(folder));
  if (entered.length === 0 || !target.endsWith('.js')) return undefined;
  const index = `${isLazy ? entered.at(-1) : entered[0]}/index.js`;
  return target === index ? undefined : `it passes the index of ${posix.dirname(index)}`;
}

function judgeLayer(file, { specifier, typeOnly }) {
  const target = targetOf(file, specifier);
  const [from, to] = [layerOf(file), layerOf(target)];
  const { uses, typesOf = [], separateFolders } = LAYERS[from];
  if (target === 'package.json' && from !== 'apps') return undefined;
  if (!to) return `${target} is in no layer`;
  if (to === from) {
    const leavesFolder = separateFolders && target.split('/')[1] !== file.split('/')[1];
    return leavesFolder ? `one of ${from} may not import another` : undefined;
  }
  if (typesOf.includes(to)) return typeOnly ? undefined : `${from} may import only types of ${to}`;
  return uses.includes(to) ? undefined : `${from} may not import ${to}`;
}

function judgePackage(file, { specifier }) {
  const from = layerOf(file);
  const { without = [], publicEntries } = LAYERS[from];
  const name = isBuiltin(specifier)
    ? specifier.replace(/^(node:)?/, 'node:')
    : /^(@[\w.-]+\/)?[\w.-]+(?=\/|$)/.exec(specifier)?.[0];
  if (!name) return 'it is neither a relative path, a package nor a built-in';
  if (name === manifest.name) {
    if (!publicEntries) return `${from} must import this package's files by path`;
    return ENTRIES.includes(specifier) ? undefined : `the public entries are ${ENTRIES.join(', ')}`;
  }
  return without.some((pattern) => matches(pattern, name)) ? `${from} may not import ${name}` : undefined;
}

/** Why an import is not allowed, or nothing. */
export function judge(file, found) {
  if (typeof found.specifier !== 'string')
    return LOADERS.includes(file) ? undefined : 'a computed name cannot be checked';
  if (!found.specifier.startsWith('.')) return judgePackage(file, found);
  return judgeLayer(file, found) ?? (file.startsWith('src/') ? judgeEntry(file, found) : undefined);
}
