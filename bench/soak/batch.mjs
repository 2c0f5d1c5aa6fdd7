import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { api, isOpen } from './journey.mjs';

const HANGING_MS = 180_000; // many leases, and three tickets
const SLOWEST_POLL_MS = 2000;

// A batch is the journeys of one caller, in the order asked.

/** Decides on all that waits, from the top. Gives the journeys that had not ended. */
async function review(batch) {
  const open = [];
  // Read from the bottom: if a call goes back to waiting meanwhile, the digests behind it are then stale.
  for (const journey of batch.toReversed()) {
    const task = await journey.look();
    if (isOpen(task)) open.unshift({ journey, digest: task.digest });
  }
  for (const { journey, digest } of open) if (digest) await journey.decide(digest);
  return open.map(({ journey }) => journey);
}

export async function begin(batch) {
  for (const journey of batch) await journey.ask();
  await review(batch);
}

/** A request comes back for review when its ticket runs out, or a call before it fails. */
export async function follow(batch) {
  const deadline = performance.now() + HANGING_MS;
  for (let ms = 60, open = batch; open.length > 0; ms = Math.min(2 * ms, SLOWEST_POLL_MS)) {
    assert(performance.now() < deadline, `${open[0].taskId} hangs.`);
    await sleep(ms);
    open = await review(open);
  }
  for (const journey of batch.toReversed()) await journey.collect(journey === batch.at(-1));
}

/** Withdraws the requests that retries made after a gateway died before it answered a repeat. Gives their number. */
export async function withdrawSpares(fleet, journeys) {
  const { approvals } = (await api(fleet, '/approvals')).body;
  const spares = approvals.filter(
    ({ id, payload: { n } }) => journeys[n].spareRequests > 0 && id !== journeys[n].taskId,
  );
  for (const { id, payload } of spares) {
    journeys[payload.n].taskIds.add(id);
    await api(fleet, `/tasks/${id}/cancel`, {});
  }
  return spares.length;
}
