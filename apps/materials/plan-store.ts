import { randomBytes, randomUUID } from 'node:crypto';
import { link, mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AppContractError } from 'gatehouse-mcp';
import { stalePlan, systemCode, unlessUnreadable } from './failures.js';
import type { Plan } from './plan.js';

const KEPT_DAYS = 30; // a large plan takes megabytes, and by then describes a folder that has moved on
const DAY_MS = 86_400_000;

const folderOf = (dataDir: string, id = ''): string => join(dataDir, 'plans', id);
const fileOf = (dataDir: string, id: string, revision: number): string =>
  join(folderOf(dataDir, id), `${revision}.json`);

export const newPlanId = (): string => `plan_${randomBytes(6).toString('hex')}`;

function otherRevision(latest: number, seen: number): AppContractError {
  return stalePlan(
    `The plan is at revision ${latest}, not ${seen}.`,
    'Read it with show, then use that revision.',
  );
}

async function latestRevision(dataDir: string, id: string): Promise<number> {
  const names = (await readdir(folderOf(dataDir, id)).catch(unlessUnreadable)) ?? [];
  const latest = names.reduce((max, name) => Math.max(max, Number(/^(\d+)\.json$/.exec(name)?.[1] ?? 0)), 0);
  if (latest > 0) return latest;
  const message = `There is no such plan; one is kept for ${KEPT_DAYS} days after its last change. Scan the folder again.`;
  throw new AppContractError('INVALID_PARAMETERS', message);
}

export async function assertLatest(dataDir: string, id: string, revision: number): Promise<void> {
  const latest = await latestRevision(dataDir, id);
  if (latest !== revision) throw otherRevision(latest, revision);
}

/** The latest revision, which must be `expected` if that is given. */
export async function readPlan(dataDir: string, id: string, expected?: number): Promise<Plan> {
  const latest = await latestRevision(dataDir, id);
  if (expected !== undefined && expected !== latest) throw otherRevision(latest, expected);
  const text = await readFile(fileOf(dataDir, id, latest), 'utf8');
  if (!text && (await latestRevision(dataDir, id)) > latest) return readPlan(dataDir, id, expected);
  try {
    return JSON.parse(text) as Plan;
  } catch (cause) {
    throw new AppContractError('STALE_PLAN', 'The stored plan is damaged. Scan the folder again.', { cause });
  }
}

/** Of several processes that save one revision, one wins: a hard link appears whole, and never replaces. */
export async function savePlan(dataDir: string, plan: Plan): Promise<void> {
  const { id, revision } = plan;
  await mkdir(folderOf(dataDir, id), { recursive: true, mode: 0o700 });
  const draft = join(folderOf(dataDir, id), `${randomUUID()}.tmp`);
  try {
    await writeFile(draft, JSON.stringify(plan), { mode: 0o600, flush: true });
    await link(draft, fileOf(dataDir, id, revision));
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error;
    throw otherRevision(await latestRevision(dataDir, id), revision - 1);
  } finally {
    await rm(draft, { force: true });
  }
  if (revision === 1) return;
  // Emptied, not removed: its name must stay taken, or a slow writer could still win it.
  await writeFile(draft, '', { mode: 0o600 });
  await rename(draft, fileOf(dataDir, id, revision - 1));
}

export async function forgetOldPlans(dataDir: string): Promise<void> {
  for (const id of (await readdir(folderOf(dataDir)).catch(unlessUnreadable)) ?? []) {
    const stats = await stat(folderOf(dataDir, id)).catch(unlessUnreadable);
    if (stats && Date.now() - stats.mtimeMs > KEPT_DAYS * DAY_MS) {
      await rm(folderOf(dataDir, id), { recursive: true, force: true });
    }
  }
}
