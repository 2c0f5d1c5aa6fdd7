import type { MiniAppAgentModelSelection } from '../../../sdk/index.js';
import { MiniAppError } from '../errors.js';
import type { ModelInput } from './inputs.js';
import type { AgentLink, OpenSession } from './link.js';
import { currentModel, selectModel } from './models.js';
import type { SessionRecord } from './records.js';

/** Where a conversation is open: a session in one process of its agent. */
export interface Seat {
  link: AgentLink;
  session: OpenSession;
}

export const modelOf = ({ link, session }: Seat): MiniAppAgentModelSelection =>
  currentModel(link.entry.name, session.options);

/** A conversation without a turn has nothing to load, and agents do not keep one. */
export async function takeSeat(
  link: AgentLink,
  record: SessionRecord,
  wanted: ModelInput | undefined,
): Promise<Seat> {
  const { agentSessionId, workspaceDir, model } = record;
  const session = await (agentSessionId ? link.reopen(agentSessionId, workspaceDir) : link.newSession());
  try {
    const chosen = wanted ?? model;
    if (chosen) await selectModel(link, session, chosen);
  } catch (error) {
    // The model of an earlier process may be offered no longer. The turn's result names the one in its place.
    const isRetired = !wanted && error instanceof MiniAppError && error.wire.code === 'INVALID_ARGUMENTS';
    if (isRetired) return { link, session };
    await link.discard(session);
    throw error;
  }
  return { link, session };
}
