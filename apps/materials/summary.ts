import type { CapabilityResult } from 'gatehouse-mcp';
import { arrange, obstacleTo } from './arrange.js';
import { typeOf } from './file-types.js';
import type { Plan } from './plan.js';

const EXAMPLES = 3; // enough to recognise a kind; `show` has the rest

interface Circumstances {
  earlier: Plan;
  destination: string;
  unmatched: string[];
}

function countTypes(paths: string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const type of paths.map(typeOf)) counts[type] = (counts[type] ?? 0) + 1;
  return counts;
}

function sampleSkipped({ skipped }: Plan): Record<string, { count: number; examples: string[] }> {
  const samples: ReturnType<typeof sampleSkipped> = {};
  for (const { path, reason } of skipped) {
    const sample = samples[reason] ?? { count: 0, examples: [] };
    if (sample.count++ < EXAMPLES) sample.examples.push(path);
    samples[reason] = sample;
  }
  return samples;
}

function changesBetween(earlier: Plan, { sources }: Plan): Record<'added' | 'changed' | 'removed', number> {
  const hashes = new Map(earlier.sources.map(({ path, sha256 }) => [path, sha256]));
  const stayed = sources.filter(({ path }) => hashes.has(path));
  return {
    added: sources.length - stayed.length,
    changed: stayed.filter(({ path, sha256 }) => hashes.get(path) !== sha256).length,
    removed: hashes.size - stayed.length,
  };
}

/** The reply to `scan` and `update`, which is as short for 20,000 files as for ten. */
export function summarize(plan: Plan, { earlier, destination, unmatched }: Circumstances): CapabilityResult {
  const arrangement = arrange(plan);
  const { files, bytes, duplicates, renamed, missingExtensions } = arrangement;
  const obstacle = obstacleTo(arrangement);
  const next =
    'Nothing is copied yet. Read the plan with show, change it with update, or call deliver with this plan and revision.';
  return {
    status: obstacle ? 'needs-input' : 'success',
    text: `${unmatched.length > 0 ? 'Some patterns matched nothing: check their spelling. ' : ''}${obstacle ?? next}`,
    data: {
      plan: plan.id,
      revision: plan.revision,
      folder: plan.folder,
      destination,
      files: files.length,
      bytes,
      types: countTypes(files.map(({ from }) => from)),
      duplicates: { [plan.options.duplicates === 'skip' ? 'skipped' : 'kept']: duplicates.length },
      renamed,
      skipped: sampleSkipped(plan),
      ...(earlier.revision > 0 && { changes: changesBetween(earlier, plan) }),
      ...(missingExtensions.length > 0 && { missingExtensions }),
      ...(unmatched.length > 0 && { unmatchedPatterns: unmatched }),
    },
  };
}
