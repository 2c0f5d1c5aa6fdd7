import type { MiniAppAgentSessionDetail, MiniAppAgentSessionSummary } from '../../../sdk/index.js';
import type { RuntimeHost } from '../../../services/account-host/index.js';
import { sessionNotFound } from './agent-errors.js';
import { type Access, type AgentGrants, READ_OTHERS, READ_OWN } from './agent-grants.js';
import { LISTED, ownerOf, type SessionRecord, SessionStore } from './session-store.js';

interface Dependencies {
  host: Pick<RuntimeHost, 'storage' | 'agent'>;
  appId: string;
  access: AgentGrants;
  loadApps(): Promise<void>;
  /** Brings a record of this app's up to date. */
  current(record: SessionRecord): SessionRecord;
}

function summaryOf(detail: MiniAppAgentSessionDetail): MiniAppAgentSessionSummary {
  const { model, error, lastAssistantText, ...summary } = detail;
  return summary;
}

/** The conversations that an app may read: its own, and with `session.read` those of the other Mini Apps. */
export class SessionQueries {
  constructor(private readonly options: Dependencies) {}

  /** The access that reading this conversation needs. Without an id, the access for all of them. */
  accessFor(sessionId: string | undefined): Access[] {
    return sessionId && ownerOf(sessionId) === this.options.appId ? READ_OWN : READ_OTHERS;
  }

  async sessions(): Promise<{ sessions: MiniAppAgentSessionSummary[] }> {
    const { host, appId, access } = this.options;
    const owners = (await access.allows(READ_OTHERS)) ? await this.#allApps() : [appId];
    const records = await Promise.all(owners.map((owner) => new SessionStore(host.storage(owner)).latest()));
    const sessions = records.flat().map((record) => summaryOf(this.#shown(record)));
    return { sessions: sessions.sort((a, b) => b.updatedAtMs - a.updatedAtMs).slice(0, LISTED) };
  }

  async session(sessionId: string): Promise<MiniAppAgentSessionDetail> {
    const { host, appId, access } = this.options;
    const owner = ownerOf(sessionId);
    if (!owner) throw sessionNotFound('No conversation has that id.');
    await access.demand(this.accessFor(sessionId));
    const isKnown = owner === appId || (await this.#allApps()).includes(owner);
    const record = isKnown && (await new SessionStore(host.storage(owner)).read(sessionId));
    if (!record) throw sessionNotFound('No conversation has that id.');
    return this.#shown(record);
  }

  #shown(record: SessionRecord): MiniAppAgentSessionDetail {
    const isOwn = ownerOf(record.sessionId) === this.options.appId;
    const { agentSessionId, ...detail } = isOwn ? this.options.current(record) : record;
    return detail;
  }

  async #allApps(): Promise<string[]> {
    await this.options.loadApps();
    return this.options.host.agent.apps.list().map(({ id }) => id);
  }
}
