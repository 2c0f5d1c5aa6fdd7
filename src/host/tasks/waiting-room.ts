import { AppContractError } from '../../sdk/errors.js';
import type { Caller } from '../caller.js';
import { type TaskQuery, tasksOf, unfinished } from './ledger.js';
import type { Transaction } from './transitions.js';

const MIB = 1024 * 1024;

interface Room {
  requests: number;
  mib: number;
}

const ACCOUNT: Room = { requests: 1000, mib: 64 }; // the approver API gives all waiting payloads in one reply
const PAGE: Room = { requests: 8, mib: 32 }; // a third party's script must not crowd out the other apps

async function fits(waiting: TaskQuery, moreBytes: number, room: Room): Promise<boolean> {
  const { requests, bytes } = await waiting
    .clearSelect()
    .select(({ fn }) => [fn.countAll().as('requests'), fn.sum('bytes').as('bytes')])
    .executeTakeFirstOrThrow();
  return Number(requests) < room.requests && Number(bytes) + moreBytes <= room.mib * MIB;
}

const full = (message: string): AppContractError =>
  new AppContractError('LIMIT_EXCEEDED', message, { retryable: true });

export async function assertRoomToWait(
  { db, now }: Transaction,
  { scope, caller, bytes }: { scope: string; caller: Caller; bytes: number },
): Promise<void> {
  const waiting = unfinished(tasksOf(db, scope))
    .where('status', '=', 'needs-approval')
    .where('expiresAt', '>', now);
  if (caller.kind === 'page' && !(await fits(waiting.where('callerId', '=', caller.id), bytes, PAGE)))
    throw full(
      `At most ${PAGE.requests} requests of an app's page, of ${PAGE.mib} MiB in all, can wait for approval. Approve or deny some first.`,
    );
  if (!(await fits(waiting, bytes, ACCOUNT)))
    throw full(
      `At most ${ACCOUNT.requests} requests, of ${ACCOUNT.mib} MiB in all, can wait for approval. A person must decide some, or you can cancel some.`,
    );
}
