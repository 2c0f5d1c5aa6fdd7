import { randomUUID } from 'node:crypto';
import type { ExpressionBuilder } from 'kysely';
import type { Session, Waiter } from '../../host/index.js';
import { digestOf } from '../../platform/index.js';
import { type AppProgress, Coalescer, messageOf } from '../../sdk/index.js';
import { type Database, readUntil, type Store, type Tables } from '../../store/index.js';

const TAKE_MS = 5000; // a process that takes longer counts as gone
const HEARTBEAT_MS = 1000;
const FORGET_MS = 60_000; // by then the sender of a lapsed message is gone too

type Phase = Tables['messages']['phase'];
type Key = { scope: string; mailbox: string; id: string };
type Respond = (body: string, waiter: Waiter) => Promise<string>;

interface Message {
  mailbox: string;
  /** A second message with this id is refused while the first is under way, or was lost. */
  id: string;
  body: string;
  /** Until when a loss is remembered. */
  expiresAt: number;
}

export type Delivery = { state: 'answered'; answer: string } | { state: 'lost' | 'repeated' | 'given up' };

interface Dependencies {
  store: Store;
  session: Session;
  /** How long a process may be silent before it counts as gone. */
  leaseMs: number;
  closing: AbortSignal;
  now(): number;
  log(message: string): void;
}

/** Lets processes pass a message and its answer through the store, within one account. */
export class ReplicaMailbox {
  readonly address = randomUUID();
  /** Equal only for the same account, person, role and apps. */
  readonly party: string;
  #listening?: { timer: NodeJS.Timeout; until: number; unwatch?: () => void; polls: Coalescer };

  constructor(private readonly deps: Dependencies) {
    const { scope, person, role, apps } = deps.session;
    this.party = digestOf([scope, person ?? null, role ?? null, apps?.toSorted() ?? null]);
  }

  now(): number {
    return this.deps.now();
  }

  /** Waits for the answer, for as long as the receiving process keeps sending its heartbeat. */
  async send({ mailbox, id, body, expiresAt }: Message, { signal, onProgress }: Waiter): Promise<Delivery> {
    const { store, closing, session } = this.deps;
    const key = { scope: session.scope, mailbox, id };
    if (!(await store.write((db) => this.#post(db, key, body)))) return { state: 'repeated' };
    const matches = (row: ExpressionBuilder<Tables, 'messages'>) => row.and(key);
    const read = async () => {
      const row = await store.read((db) =>
        db.selectFrom('messages').selectAll().where(matches).executeTakeFirst(),
      );
      if (row?.phase === 'taken' && row.body) onProgress?.(JSON.parse(row.body));
      return row;
    };
    const isOver = (row?: Tables['messages']) => !row || row.phase === 'answered' || row.until <= this.now();
    for (;;) {
      const row = await readUntil(store, read, isOver, { ms: Infinity, signals: [signal, closing] });
      if (!row) return { state: 'lost' };
      if (row.phase === 'answered' || signal?.aborted || closing.aborted) {
        await store
          .write((db) => db.deleteFrom('messages').where(matches).execute(), { quiet: true })
          .catch(this.#report);
        return row.phase === 'answered' ? { state: 'answered', answer: row.body } : { state: 'given up' };
      }
      if (await this.#move(key, row.phase, 'lost', expiresAt - this.now())) return { state: 'lost' };
    }
  }

  /** Answers what comes to this mailbox until that time: at once if a message is `expected`, or else within a second. */
  listen(respond: Respond, until: number, expected: boolean): void {
    const { store, closing } = this.deps;
    // If the store fails, the sender meets the same failure and tells its client.
    const polls =
      this.#listening?.polls ?? new Coalescer(() => this.#receive(respond).catch(() => undefined));
    const tick = (): void => {
      polls.request();
      if (!closing.aborted && this.now() < (this.#listening?.until ?? 0)) return;
      clearInterval(this.#listening?.timer);
      this.#listening?.unwatch?.();
      this.#listening = undefined;
    };
    const { timer = setInterval(tick, HEARTBEAT_MS).unref(), unwatch } = this.#listening ?? {};
    if (!expected) unwatch?.();
    this.#listening = {
      timer,
      until,
      polls,
      unwatch: expected ? (unwatch ?? store.watch(() => polls.request())) : undefined,
    };
  }

  async #post(db: Database, key: Key, body: string): Promise<boolean> {
    await db
      .deleteFrom('messages')
      .where('scope', '=', key.scope)
      .where('until', '<', this.now() - FORGET_MS)
      .execute();
    const posted = await db
      .insertInto('messages')
      .values({ ...key, phase: 'sent', until: this.now() + TAKE_MS, body })
      .onConflict((conflict) => conflict.doNothing())
      .returning('id')
      .execute();
    return posted.length > 0;
  }

  async #receive(respond: Respond): Promise<void> {
    const { store, closing, session, leaseMs } = this.deps;
    if (closing.aborted) return;
    const own = { scope: session.scope, mailbox: this.address };
    const sent = await store.read((db) =>
      db
        .selectFrom('messages')
        .select(['id', 'body'])
        .where((message) => message.and({ ...own, phase: 'sent' }))
        .where('until', '>', this.now())
        .execute(),
    );
    for (const { id, body } of sent) {
      if (await this.#move({ ...own, id }, 'sent', 'taken', leaseMs))
        this.#answer({ ...own, id }, body, respond).catch(this.#report);
    }
  }

  async #answer(key: Key, body: string, respond: Respond): Promise<void> {
    const { leaseMs } = this.deps;
    const senderGone = new AbortController();
    let progress = '';
    const onProgress = (latest: AppProgress): void => {
      progress = JSON.stringify(latest);
    };
    const heartbeat = setInterval(() => {
      this.#move(key, 'taken', 'taken', leaseMs, progress).then(
        (awaited) => awaited || senderGone.abort(),
        this.#report,
      );
    }, HEARTBEAT_MS).unref();
    const answer = await respond(body, { signal: senderGone.signal, onProgress }).finally(() =>
      clearInterval(heartbeat),
    );
    await this.#move(key, 'taken', 'answered', leaseMs, answer);
  }

  /** False if the other side has moved it first. */
  async #move(key: Key, from: Phase, to: Phase, lifeMs: number, body = ''): Promise<boolean> {
    const { numUpdatedRows } = await this.deps.store.write(
      (db) =>
        db
          .updateTable('messages')
          .set({ phase: to, until: this.now() + lifeMs, body })
          .where((message) => message.and({ ...key, phase: from }))
          .executeTakeFirstOrThrow(),
      { quiet: to !== 'answered' },
    );
    return numUpdatedRows > 0;
  }

  readonly #report = (error: unknown): void => this.deps.log(messageOf(error));
}
