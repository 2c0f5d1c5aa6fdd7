import { createContext, Script } from 'node:vm';
import fc from 'fast-check';
import { AppContractError } from 'gatehouse-mcp';
import { expect } from 'vitest';

const RUNS = Number(process.env.FUZZ_RUNS ?? 300);
const SEED = Number(process.env.FUZZ_SEED ?? 1);
const HANG_MS = 10_000; // far beyond any sound input, also on a busy machine

export const FUZZ_TIMEOUT = 60_000 + RUNS * 50;

export const INHERITED = ['__proto__', 'constructor', 'prototype', 'toString', 'valueOf', 'hasOwnProperty'];

export const oddText = fc.oneof(
  fc.constantFrom(
    ...INHERITED,
    '',
    ' ',
    '\0',
    '\ud800',
    '\u2028',
    '\ufeff',
    '..',
    '/',
    '#',
    '*',
    'é',
    '帮助',
  ),
  fc.string({ unit: 'binary', maxLength: 8 }),
  fc.string(),
);

/** JSON whose keys and strings are often these words. `__proto__` is an own key, as `JSON.parse` makes it. */
export function jsonOf(words = [], text = oddText) {
  const word = fc.oneof(fc.constantFrom(...INHERITED, ...words), text);
  return fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      word,
      fc.constantFrom(null, true, false, 0, 1, -1, 0.5, 2 ** 31, 1e300),
      fc.array(tie('json'), { maxLength: 3 }),
      fc.array(fc.tuple(word, tie('json')), { maxLength: 3 }).map(Object.fromEntries),
    ),
  })).json;
}

function slotsOf(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])]);
}

/** A sound value with a change or two at any depth: a part is replaced, dropped, or put under another key. */
export function mutantsOf(sound, words = [], text = oddText) {
  const kind = fc.constantFrom('replace', 'retext', 'retext', 'drop', 'add', 'add', 'rename');
  const change = fc.tuple(
    fc.noBias(fc.nat()),
    kind,
    fc.constantFrom(...INHERITED, ...words),
    jsonOf(words, text),
    text,
  );
  const put = (parent, key, value) =>
    Object.defineProperty(parent, key, { value, enumerable: true, configurable: true, writable: true });
  return fc.array(change, { minLength: 1, maxLength: 2 }).map((changes) => {
    const mutant = structuredClone(sound);
    for (const [place, how, newKey, value, newText] of changes) {
      const slots = slotsOf(mutant);
      const [parent, key] = slots[place % slots.length] ?? [mutant, newKey];
      if (how === 'replace') put(parent, key, structuredClone(value));
      if (how === 'retext') put(parent, key, newText);
      if (how === 'add') put(parent, newKey, structuredClone(value));
      if (how === 'rename') put(parent, newKey, parent[key]);
      if (how === 'drop' || how === 'rename') delete parent[key];
    }
    return JSON.parse(JSON.stringify(mutant));
  });
}

/** Text with a few of these pieces put in, or some characters cut out. */
export function typosOf(text, pieces) {
  const typo = fc.tuple(fc.noBias(fc.nat()), fc.nat(2), fc.constantFrom('', ...pieces));
  return fc.tuple(text, fc.array(typo, { minLength: 1, maxLength: 3 })).map(([sound, typos]) =>
    typos.reduce((result, [place, cut, piece]) => {
      const at = place % (result.length + 1);
      return result.slice(0, at) + piece + result.slice(at + cut);
    }, sound),
  );
}

const [call, slot] = [new Script('work()'), createContext({})];

/** Gives `{ value }`, or `{ error }` with a code. Any other throw fails the test, and so does a hang. */
export async function outcomeOf(work) {
  try {
    return { value: await call.runInContext(Object.assign(slot, { work }), { timeout: HANG_MS }) };
  } catch (error) {
    if (error instanceof AppContractError) return { error };
    throw error;
  }
}

const prototypes = () =>
  [Object, Array, Function].flatMap(({ prototype }) =>
    Reflect.ownKeys(prototype).flatMap((key) => [key, Object.getOwnPropertyDescriptor(prototype, key).value]),
  );

/** `accepts` says whether an input got through. Unless a fair share does, only the first check has been tried. */
export async function fuzz(inputs, accepts, { leastShare, runs = 1 }) {
  const before = prototypes();
  const verdicts = [];
  await fc.assert(
    fc.asyncProperty(inputs, async (input) => void verdicts.push(...[await accepts(input)].flat())),
    { seed: SEED, numRuns: Math.ceil(RUNS * runs), includeErrorInReport: true },
  );
  expect(prototypes()).toEqual(before);
  const share = verdicts.filter(Boolean).length / verdicts.length;
  if (process.env.FUZZ_RUNS) console.log(`${verdicts.length} inputs, ${Math.round(share * 100)}% accepted`);
  expect(share).toBeGreaterThanOrEqual(leastShare);
}
