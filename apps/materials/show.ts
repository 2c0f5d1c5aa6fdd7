import type { CapabilityResult } from 'gatehouse-mcp';
import { arrange, obstacleTo } from './arrange.js';
import type { Context, ShowInput } from './inputs.js';
import { confine, destinationOf } from './places.js';
import { readPlan } from './plan-store.js';

export async function show(
  { plan: id, list, offset, limit }: ShowInput,
  context: Context,
): Promise<CapabilityResult> {
  const plan = await readPlan(context.dataDir, id);
  // A process with other roots may have made the plan.
  await confine(plan.folder, context);
  const arrangement = arrange(plan);
  const { files, duplicates, missingExtensions } = arrangement;
  const entries = {
    // A hash would double the length of a page, and tells a model nothing.
    files: files.map(({ from, to, bytes }) => ({ from, to, bytes })),
    duplicates,
    skipped: plan.skipped,
  }[list];
  const nextOffset = offset + limit < entries.length ? offset + limit : undefined;
  const afterLastPage = obstacleTo(arrangement) ?? 'Change the plan with update, or call deliver.';
  return {
    text: nextOffset
      ? 'There is more: call show again with nextOffset as offset.'
      : `That is all. ${afterLastPage}`,
    data: {
      plan: id,
      revision: plan.revision,
      ...(offset === 0 && {
        folder: plan.folder,
        options: { ...plan.options, destination: await destinationOf(plan, context) },
      }),
      ...(missingExtensions.length > 0 && { missingExtensions }),
      total: entries.length,
      [list]: entries.slice(offset, offset + limit),
      ...(nextOffset && { nextOffset }),
    },
  };
}
