import type { MiniAppAgentSessionDetail, MiniAppAgentSessionSummary } from '../../../sdk/index.js';
import type { RuntimeHost } from '../../../services/account-host/index.js';
import { type Access, type AgentAccess, READ_OTHERS, READ_OWN } from './access.js';
import { sessionNotFound } from './errors.js';
import { LISTED, ownerOf, Records, type SessionRecord } from './records.js';

interface ReadingOptions {
  host: Pick<RuntimeHost, 'storage' | 'agent'>;
  appId: string;
  access: AgentAccess;
  loadApps(): Promise<void>;
  /** Brings a record of this app's up to date. */
  current(record: SessionRecord): SessionRecord;
}

const detailOf = ({ agentSessionId, ...detail }: SessionRecord): MiniAppAgentSessionDetail => detail;
const summaryOf = ({
  model,
  error,
  lastAssistantText,
  ...summary
}: MiniAppAgentSessionDetail): MiniAppAgentSessionSummary => summary;

/** The conversations that an app may read: its own, and with `session.read` those of the other Mini Apps. */
export class Reading {
  constructor(private readonly options: ReadingOptions) {}

  /** Without an id, what it takes to read them all. */
  accessFor(sessionId: string | undefined): Access[] {
    return sessionId && ownerOf(sessionId) === this.options.appId ? READ_OWN : READ_OTHERS;
  }

  async sessions(): Promise<{ sessions: MiniAppAgentSessionSummary[] }> {
    const { host, appId, access } = this.options;
    const owners = (await access.allows(READ_OTHERS)) ? await this.#allApps() : [appId];
    const records = await Promise.all(owners.map((owner) => new Records(host.storage(owner)).latest()));
    const sessions = records.flat().map((record) => summaryOf(this.#shown(record)));
    return { sessions: sessions.sort((a, b) => b.updatedAtMs - a.updatedAtMs).slice(0, LISTED) };
  }

  async session(sessionId: string): Promise<MiniAppAgentSessionDetail> {
    const { host, appId, access } = this.options;
    const owner = ownerOf(sessionId);
    if (!owner) throw sessionNotFound('No conversation has that id.');
    await access.demand(this.accessFor(sessionId));
    const isKnown = owner === appId || (await this.#allApps()).includes(owner);
    const record = isKnown && (await new Records(host.storage(owner)).read(sessionId));
    if (!record) throw sessionNotFound('No conversation has that id.');
    return this.#shown(record);
  }

  #shown(record: SessionRecord): MiniAppAgentSessionDetail {
    return detailOf(ownerOf(record.sessionId) === this.options.appId ? this.options.current(record) : record);
  }

  async #allApps(): Promise<string[]> {
    await this.options.loadApps();
    return this.options.host.agent.apps.list().map(({ id }) => id);
  }
}
