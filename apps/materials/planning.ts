import type { CapabilityResult } from 'gatehouse-mcp';
import type { Context, OptionChanges, ScanInput, UpdateInput } from './inputs.js';
import { mapFiles } from './parallel.js';
import { destinationOf, newDestination, sourceFolder } from './places.js';
import type { Options, Plan, Source } from './plan.js';
import { forgetOldPlans, newPlanId, readPlan, savePlan } from './plan-store.js';
import { addRules, selectionOf } from './rules.js';
import { readSource } from './sources.js';
import { summarize } from './summary.js';
import { walk } from './walk.js';

const DEFAULTS: Options = {
  groupBy: 'type',
  duplicates: 'skip',
  prefix: '',
  requiredExtensions: [],
  rules: [],
};

async function changeOptions(options: Options, changes: OptionChanges, context: Context): Promise<Options> {
  const extensions = changes.requiredExtensions ?? options.requiredExtensions;
  return {
    groupBy: changes.groupBy ?? options.groupBy,
    duplicates: changes.duplicates ?? options.duplicates,
    prefix: changes.prefix ?? options.prefix,
    requiredExtensions: [
      ...new Set(extensions.map((extension) => extension.replace(/^\./, '').toLowerCase())),
    ],
    destination: changes.destination
      ? await newDestination(changes.destination, context)
      : options.destination,
    rules: addRules(options.rules, changes.exclude, changes.include),
  };
}

async function revise(earlier: Plan, changes: OptionChanges, context: Context): Promise<CapabilityResult> {
  const folder = await sourceFolder(earlier.folder, context);
  const options = await changeOptions(earlier.options, changes, context);
  const selection = selectionOf(options.rules);
  const { files, skipped } = await walk(folder, selection, context);

  const known = new Map(earlier.sources.map((source) => [source.path, source]));
  const read = async (path: string, signal: AbortSignal): Promise<Source | undefined> => {
    const source = await readSource(folder, path, known.get(path), signal);
    if (!source) skipped.push({ path, reason: 'unreadable' });
    return source;
  };
  const sources = (await mapFiles(files, context, read, 'Reading files')).filter(
    (source) => source !== undefined,
  );
  skipped.sort((a, b) => (a.path < b.path ? -1 : 1));

  const plan: Plan = { id: earlier.id, revision: earlier.revision + 1, folder, options, sources, skipped };
  await savePlan(context.dataDir, plan);
  const given = [...(changes.exclude ?? []), ...(changes.include ?? [])];
  return summarize(plan, {
    earlier,
    destination: await destinationOf(plan, context),
    unmatched: selection.unmatched().filter((pattern) => given.includes(pattern)),
  });
}

export async function scan({ folder, ...changes }: ScanInput, context: Context): Promise<CapabilityResult> {
  await forgetOldPlans(context.dataDir);
  return revise(
    { id: newPlanId(), revision: 0, folder, options: DEFAULTS, sources: [], skipped: [] },
    changes,
    context,
  );
}

export async function update(
  { plan, revision, ...changes }: UpdateInput,
  context: Context,
): Promise<CapabilityResult> {
  return revise(await readPlan(context.dataDir, plan, revision), changes, context);
}
