import { AppContractError } from 'gatehouse-mcp';
import { arrange, obstacleTo, type PlannedFile } from './arrange.js';
import { sourceChanged, stalePlan } from './failures.js';
import type { Context, DeliverInput } from './inputs.js';
import { mapFiles } from './parallel.js';
import { destinationOf, isStillConfined, newDestination } from './places.js';
import type { Plan } from './plan.js';
import { readPlan } from './plan-store.js';
import { isUnchanged } from './sources.js';

/** What the person approves, and all that is copied. */
export interface Delivery {
  files: PlannedFile[];
  plan: string;
  revision: number;
  fileCount: number;
  bytes: number;
  folder: string;
  destination: string;
}

/** Skipped duplicates count too: one that was edited is no longer a duplicate. */
export async function assertUnchanged({ folder, sources }: Plan, context: Context): Promise<void> {
  if (!(await isStillConfined(folder, context))) {
    throw stalePlan(
      "The plan's folder moved or is outside the roots, so nothing was delivered.",
      'Scan it again.',
    );
  }
  await mapFiles(sources, context, async (source, signal) => {
    if (!(await isUnchanged(folder, source, signal))) throw sourceChanged(source.path);
  });
}

export async function prepareDelivery(input: DeliverInput, context: Context): Promise<Delivery> {
  const plan = await readPlan(context.dataDir, input.plan, input.revision);
  const arrangement = arrange(plan);
  const { files, bytes, missingExtensions } = arrangement;
  const obstacle = obstacleTo(arrangement);
  if (obstacle) {
    const missing = missingExtensions.length > 0 ? ` Missing: ${missingExtensions.join(', ')}.` : '';
    throw new AppContractError('INVALID_PARAMETERS', obstacle + missing);
  }
  await assertUnchanged(plan, context);
  const destination = await newDestination(
    input.destination ?? (await destinationOf(plan, context)),
    context,
  );
  // The list comes first, so that the totals and the destination stay in view beside the question.
  return {
    files,
    plan: plan.id,
    revision: plan.revision,
    fileCount: files.length,
    bytes,
    folder: plan.folder,
    destination,
  };
}
