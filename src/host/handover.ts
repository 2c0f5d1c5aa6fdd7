import { randomUUID } from 'node:crypto';
import { messageOf } from '../sdk/errors.js';
import type { AppProgress } from '../sdk/tasks.js';
import type { HostParts } from './assemble.js';
import type { CallOptions } from './call-request.js';
import { digestOf } from './digest.js';
import type { Services } from './services.js';
import type { Database } from './store/tables.js';
import { readUntil } from './store/until.js';

const TAKE_MS = 5000; // a process that takes longer counts as gone
const BEAT_MS = 1000;
const FORGET_MS = 60_000; // by then the sender of a lapsed message is gone too

/** A message is a row of `claims`, with its phase for a holder, so it lapses when either side dies. */
type Phase = 'sent' | 'taken' | 'answered' | 'lost';

export type Waiter = Pick<CallOptions, 'signal' | 'onProgress'>;
type Respond = (message: string, waiter: Waiter) => Promise<string>;

interface Letter {
  mailbox: string;
  /** A second letter with this id is refused while the first is under way, or was lost. */
  id: string;
  message: string;
  /** Until when a loss is remembered. */
  expiresAt: number;
}

export type Delivery = { state: 'answered'; answer: string } | { state: 'lost' | 'repeated' | 'given up' };

/** Lets processes pass a message and its answer through the store, within one account. */
export class Handover {
  readonly mailbox = randomUUID();
  /** Equal only for the same account, person, role and apps. */
  readonly party: string;
  readonly #services: Services;
  readonly #prefix: string;
  #listening?: { timer: NodeJS.Timeout; until: number; unwatch?: () => void };
  #looking = false;
  #lookAgain = false;

  constructor({ services }: Pick<HostParts, 'services'>) {
    const { scope, person, role, apps } = services.session();
    this.party = digestOf([scope, person ?? null, role ?? null, apps?.toSorted() ?? null]);
    this.#services = services;
    this.#prefix = `${scope}/handover/`;
  }

  now(): number {
    return this.#services.now();
  }

  /** Waits for the answer, for as long as the mailbox's process shows that it lives. */
  async send({ mailbox, id, message, expiresAt }: Letter, { signal, onProgress }: Waiter): Promise<Delivery> {
    const { store, closing } = this.#services;
    const name = `${this.#prefix}${mailbox}/${id}`;
    if (!(await store.write((db) => this.#post(db, name, message)))) return { state: 'repeated' };
    const read = async () => {
      const row = await store.read((db) =>
        db.selectFrom('claims').selectAll().where('name', '=', name).executeTakeFirst(),
      );
      if (row?.holder === 'taken' && row.note) onProgress?.(JSON.parse(row.note));
      return row;
    };
    for (;;) {
      const row = await readUntil(
        store,
        read,
        (found) => !found || found.holder === 'answered' || found.until <= this.now(),
        { ms: Infinity, signals: [signal, closing] },
      );
      if (!row) return { state: 'lost' };
      if (row.holder === 'answered' || signal?.aborted || closing.aborted) {
        await store
          .write((db) => db.deleteFrom('claims').where('name', '=', name).execute(), { quiet: true })
          .catch(this.#report);
        return row.holder === 'answered' ? { state: 'answered', answer: row.note } : { state: 'given up' };
      }
      if (await this.#move(name, row.holder as Phase, 'lost', expiresAt - this.now()))
        return { state: 'lost' };
    }
  }

  /** Answers what comes to this mailbox until that time: at once if a message is `expected`, or else within a second. */
  listen(respond: Respond, until: number, expected: boolean): void {
    const { store, closing } = this.#services;
    const look = (): void => void this.#look(respond);
    const tick = (): void => {
      look();
      if (!closing.aborted && this.now() < (this.#listening?.until ?? 0)) return;
      clearInterval(this.#listening?.timer);
      this.#listening?.unwatch?.();
      this.#listening = undefined;
    };
    this.#listening ??= { timer: setInterval(tick, BEAT_MS).unref(), until };
    const { timer, unwatch } = this.#listening;
    if (!expected) unwatch?.();
    this.#listening = { timer, until, unwatch: expected ? (unwatch ?? store.watch(look)) : undefined };
  }

  async #post(db: Database, name: string, note: string): Promise<boolean> {
    await db
      .deleteFrom('claims')
      .where('name', 'like', `${this.#prefix}%`)
      .where('until', '<', this.now() - FORGET_MS)
      .execute();
    const posted = await db
      .insertInto('claims')
      .values({ name, holder: 'sent', until: this.now() + TAKE_MS, note })
      .onConflict((conflict) => conflict.doNothing())
      .returning('name')
      .execute();
    return posted.length > 0;
  }

  /** Changes that come during a look make one more look. */
  async #look(respond: Respond): Promise<void> {
    const { store, closing } = this.#services;
    this.#lookAgain = true;
    if (this.#looking) return;
    this.#looking = true;
    try {
      while (this.#lookAgain && !closing.aborted) {
        this.#lookAgain = false;
        const letters = await store.read((db) =>
          db
            .selectFrom('claims')
            .select(['name', 'note'])
            .where('name', 'like', `${this.#prefix}${this.mailbox}/%`)
            .where('holder', '=', 'sent')
            .where('until', '>', this.now())
            .execute(),
        );
        for (const { name, note } of letters) {
          if (await this.#move(name, 'sent', 'taken', this.#services.timing.leaseMs))
            this.#answer(name, note, respond).catch(this.#report);
        }
      }
    } catch {
      // The sender meets the same store, and tells its client.
    } finally {
      this.#looking = false;
    }
  }

  async #answer(name: string, message: string, respond: Respond): Promise<void> {
    const { leaseMs } = this.#services.timing;
    const senderGone = new AbortController();
    let progress = '';
    const onProgress = (latest: AppProgress): void => {
      progress = JSON.stringify(latest);
    };
    const beat = setInterval(() => {
      this.#move(name, 'taken', 'taken', leaseMs, progress).then(
        (awaited) => awaited || senderGone.abort(),
        this.#report,
      );
    }, BEAT_MS).unref();
    const answer = await respond(message, { signal: senderGone.signal, onProgress }).finally(() =>
      clearInterval(beat),
    );
    await this.#move(name, 'taken', 'answered', leaseMs, answer);
  }

  /** False if the other side has moved it first. */
  async #move(name: string, from: Phase, to: Phase, lifeMs: number, note = ''): Promise<boolean> {
    const { numUpdatedRows } = await this.#services.store.write(
      (db) =>
        db
          .updateTable('claims')
          .set({ holder: to, until: this.now() + lifeMs, note })
          .where('name', '=', name)
          .where('holder', '=', from)
          .executeTakeFirstOrThrow(),
      { quiet: to !== 'answered' },
    );
    return numUpdatedRows > 0;
  }

  readonly #report = (error: unknown): void => this.#services.log(messageOf(error));
}
