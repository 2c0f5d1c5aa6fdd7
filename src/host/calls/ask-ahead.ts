import type { AskReason } from '../../rules/index.js';
import { AppContractError, declareCapability } from '../../sdk/index.js';
import type { Capability, Registry } from '../apps/index.js';
import type { Caller } from '../callers/index.js';
import { readTask } from '../gate/index.js';
import { ASK_AHEAD_ID, type Policy, storeRule, storeSnapshot } from '../policy/index.js';
import { changedSinceReview } from '../task-errors.js';
import type { TaskRepository } from '../tasks/index.js';

interface Dependencies {
  apps: Registry;
  tasks: TaskRepository;
  policy: Policy;
}

/** A capability whose approval allows another one for good. A Mini App asks for its tools in this way. */
export function askAheadCapability({ apps, tasks, policy }: Dependencies): Capability {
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
      const { permission, rule } = policy.ifAlwaysAllowed(owner.id, found);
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
      const decision = policy.ifAlwaysAllowed(app.id, capability);
      await tasks.transact(async (tx) => {
        const { approver } = await readTask(tx, scope, task.id);
        const reason: AskReason =
          decision.permission === 'ask' ? decision.reason : { by: 'rules', patterns: [] };
        const asked = {
          id: task.id,
          scope,
          appId: app.id,
          capabilityId: capability.declaration.id,
          fingerprint,
          snapshot: await storeSnapshot(tx.db, scope, offered),
          askedBy: JSON.stringify(reason),
          callerId: null,
          client: null,
          project: null,
        };
        await storeRule(tx, asked, 'always', String(approver));
      });
      return { status: 'success', text: 'It is allowed from now on.' };
    },
  };
}
