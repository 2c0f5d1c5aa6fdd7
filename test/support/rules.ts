import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import * as z from 'zod';
import { appOf, counting, embeddedHost } from './host.js';
import { scratchFolder } from './sandbox.js';

export const allow = (when) => ({ when, then: 'allow' });
export const deny = (when) => ({ when, then: 'deny' });

const OUTCOMES = { success: 'allow', 'needs-approval': 'ask', DENIED: 'deny' };
/** What policy decided, as a reply shows it. */
export const outcomeOf = ({ status, error, text }) => OUTCOMES[error?.code ?? status] ?? text;

/** A scratch folder with these folders and links in it. */
export function treeOf(folders, links = {}) {
  const top = scratchFolder();
  for (const folder of folders) mkdirSync(join(top, folder), { recursive: true });
  for (const [name, target] of Object.entries(links)) {
    mkdirSync(dirname(join(top, name)), { recursive: true });
    symlinkSync(target.replace(/^\//, `${top}/`), join(top, name));
  }
  return top;
}

/** A host whose app `demo` takes any arguments. Without a rule, `gated` asks, and `free` and `browse` do not. */
export function ruledHost(rules, { project, ...options } = {}) {
  const runs = [];
  const input = z.looseObject({});
  const embedded = embeddedHost({ rules, ...options, timing: { holdMs: 0 } });
  const free = counting(runs, { input });
  embedded.host.add(
    appOf({ free, browse: free, gated: counting(runs, { input, requiresConfirmation: true }) }),
  );
  let callers = 0;
  // Each call is another caller's, so that none is a repeat or waits for its turn.
  const call = (id, payload = {}, folder = project) =>
    embedded.host.call('demo', id, payload, {
      caller: { kind: 'agent', id: `caller-${++callers}`, project: folder },
    });
  async function judge(...sent) {
    const outcome = outcomeOf(await call(...sent));
    if (outcome === 'ask') await embedded.host.approvals.withdraw('demo');
    return outcome;
  }
  return { ...embedded, runs, call, judge };
}

/** Checks a property that says whether the call was allowed. It proves little unless both answers are common. */
export async function checkBothAnswers(arbitrary, property) {
  const numRuns = Number(process.env.FUZZ_RUNS ?? 150);
  const answers = [];
  const noted = fc.asyncProperty(arbitrary, async (value) => void answers.push(await property(value)));
  await fc.assert(noted, { numRuns, seed: Number(process.env.FUZZ_SEED ?? 1) });
  for (const answer of [true, false])
    expect(answers.filter((one) => one === answer).length).toBeGreaterThan(numRuns / 10);
}
