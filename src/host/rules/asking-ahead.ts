import { declareCapability } from '../../sdk/contract.js';
import { AppContractError } from '../../sdk/errors.js';
import type { Capability } from '../app.js';
import type { Caller } from '../caller.js';
import type { Services } from '../services.js';
import { changedSinceReview } from '../tasks/endings.js';
import { storeRule } from './remember.js';
import { storeSnapshot } from './snapshots.js';

/** The id under which an app asks a person to allow some capability for good, without calling it. */
export const ASK_AHEAD_ID = 'rules.allow';

export function askingAhead({ apps, store, policy, now }: Services): Capability {
  const resolve = (app: unknown, capability: unknown, caller: Caller) =>
    apps.resolve(String(app), String(capability), { caller, internal: true, fresh: true });
  return {
    declaration: declareCapability(
      ASK_AHEAD_ID,
      'Always allow this capability from now on, for this app and for every other caller.',
      {},
    ),
    risk: 'grant',
    definition: ASK_AHEAD_ID,
    async prepare({ app = null, capability = null }, { caller }) {
      const { app: owner, fingerprint, capability: found } = await resolve(app, capability, caller);
      const wanted = { permission: 'allow', rule: `${owner.id}/${found.declaration.id}` } as const;
      const { permission, rule } = policy.decide(owner.id, found, [wanted]);
      if (permission !== 'allow')
        throw new AppContractError(
          'INVALID_PARAMETERS',
          `The config's rule "${rule}" outranks any approval, so nobody was asked.`,
        );
      return {
        payload: {
          app,
          capability,
          description: found.declaration.description,
          definition: found.definition,
          fingerprint,
        },
      };
    },
    async run({ payload }, { scope, task, caller }) {
      const { app, capability, fingerprint, offered } = await resolve(
        payload.app,
        payload.capability,
        caller,
      );
      if (capability.definition !== payload.definition || fingerprint !== payload.fingerprint)
        throw changedSinceReview();
      await store.write(async (db) => {
        const { approver } = await db
          .selectFrom('tasks')
          .select('approver')
          .where('id', '=', task.id)
          .executeTakeFirstOrThrow();
        const snapshot = await storeSnapshot(db, scope, offered);
        const { askedBy } = policy.decide(app.id, capability);
        const asked = {
          id: task.id,
          scope,
          appId: app.id,
          capabilityId: capability.declaration.id,
          fingerprint,
          snapshot,
          askedBy: JSON.stringify(askedBy ?? []),
          callerId: null,
          client: null,
          project: null,
        };
        await storeRule({ db, now: now() }, asked, 'always', String(approver));
      });
      return { status: 'success', text: 'It is allowed from now on.' };
    },
  };
}
