import type { ApprovalDecision, ApprovalRequest, ApprovalSummary, TaskName } from '../../host/index.js';
import type { DescribedRequest } from '../../server/index.js';
import { get, live, path, READ_ONCE, type Resource, send, useResource } from '../state/index.js';

export interface FetchedRequest extends DescribedRequest {
  /** Those of `overtakes` that the stream does not list, since this person's token is kept to other apps. */
  overtakesUnlisted: TaskName[];
}

const byDigest = new Map<string, Promise<FetchedRequest>>();

live.subscribe(({ waiting = [] }) => {
  const current = new Set(waiting.map(({ digest }) => digest));
  for (const digest of byDigest.keys()) if (!current.has(digest)) byDigest.delete(digest);
});

/** A payload can be megabytes, and cannot change without its digest. */
export function fetchRequest({ id, digest }: ApprovalSummary): Promise<FetchedRequest> {
  const known = byDigest.get(digest);
  if (known) return known;
  const listed = new Set(live.value.waiting?.map((other) => other.id));
  const fetched = get<DescribedRequest>(path`/approvals/${id}`).then((request) => ({
    ...request,
    overtakesUnlisted: (request.overtakes ?? []).filter(({ taskId }) => !listed.has(taskId)),
  }));
  byDigest.set(digest, fetched);
  fetched.catch(() => byDigest.delete(digest));
  return fetched;
}

/** What was fetched stays after the request is decided, but nothing is fetched for one that no longer waits. */
export function useRequest(
  entry: (ApprovalSummary & { waits: boolean }) | undefined,
): Resource<FetchedRequest | null> {
  const load = async (): Promise<FetchedRequest | null> => (entry?.waits ? fetchRequest(entry) : null);
  return useResource(entry?.digest, { ...READ_ONCE, load });
}

export type DecisionInput = Pick<ApprovalDecision, 'decision' | 'reason' | 'remember'>;

/** It takes the request that is on screen, so the digest is always the one of the payload that was shown. */
export function decide({ id, digest }: ApprovalRequest, input: DecisionInput): Promise<unknown> {
  return send('POST', path`/approvals/${id}`, { ...input, digest });
}
