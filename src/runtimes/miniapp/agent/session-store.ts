import { randomUUID } from 'node:crypto';
import { serialQueue } from '../../../platform/index.js';
import type { MiniAppAgentSessionDetail } from '../../../sdk/index.js';
import type { AppStorage } from '../../../services/app-storage/index.js';

export const LISTED = 50;
export const HEARTBEAT_MS = 10_000;
const KEPT = 1000;
const INDEX = 'agent-sessions';

export type SessionRecord = MiniAppAgentSessionDetail & {
  /** The agent's own id for it, from its first turn on. No app sees it. */
  agentSessionId?: string;
};

const keyOf = (sessionId: string): string => `agent-session/${sessionId}`;

/** An id names its app, so that any gateway process finds the record. */
export const newSessionId = (appId: string): string => `${appId}_${randomUUID()}`;
export const ownerOf = (sessionId: string): string =>
  sessionId.slice(0, Math.max(sessionId.lastIndexOf('_'), 0));

/** Corrects a record that still says "running" because its gateway was killed. */
export const interrupted = (record: SessionRecord): SessionRecord =>
  record.status === 'running'
    ? { ...record, status: 'error', error: { message: 'The gateway stopped in the middle of a turn.' } }
    : record;

/** What is remembered of one app's conversations. Only the process that runs the app writes it. */
export class SessionStore {
  readonly #inOrder = serialQueue();

  constructor(private readonly storage: AppStorage) {}

  async read(sessionId: string): Promise<SessionRecord | undefined> {
    const record = (await this.storage.note(keyOf(sessionId))) as SessionRecord | undefined;
    return record && Date.now() - record.updatedAtMs > 3 * HEARTBEAT_MS ? interrupted(record) : record;
  }

  async latest(): Promise<SessionRecord[]> {
    const records = await Promise.all((await this.#index()).slice(0, LISTED).map((id) => this.read(id)));
    return records.filter((record) => record !== undefined);
  }

  save(record: SessionRecord): Promise<void> {
    return this.#inOrder(() => this.#write(record));
  }

  async #write(record: SessionRecord): Promise<void> {
    const { sessionId } = record;
    await this.storage.saveNote(keyOf(sessionId), record);
    const index = await this.#index();
    if (index[0] === sessionId) return;
    const newestFirst = [sessionId, ...index.filter((id) => id !== sessionId)];
    for (const id of newestFirst.splice(KEPT)) await this.storage.saveNote(keyOf(id), undefined);
    await this.storage.saveNote(INDEX, newestFirst);
  }

  async #index(): Promise<string[]> {
    return ((await this.storage.note(INDEX)) as string[] | undefined) ?? [];
  }
}
