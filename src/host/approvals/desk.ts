import { randomUUID } from 'node:crypto';
import type { Insertable } from 'kysely';
import { messageOf } from '../../sdk/errors.js';
import type { AppReply } from '../../sdk/reply.js';
import { DAY_MS } from '../../sdk/time.js';
import { sha256 } from '../digest.js';
import { randomSecret } from '../random-secret.js';
import { type Actor, beginSession, type ScopeSource } from '../session.js';
import type { Claims } from '../store/claims.js';
import type { Store } from '../store/store.js';
import type { Database, Tables } from '../store/tables.js';
import { howToWait, waitingTaskOf } from '../tasks/views.js';

const SESSION_MS = 30 * DAY_MS;
const MEMBER_SESSION_MS = 12 * 3_600_000; // then the issuer is asked again, and may have let the person go
const PRESENCE_MS = 12_000;
const SUMMONS_MS = 60_000; // twenty requests must not open twenty tabs

interface DeskServices {
  store: Store;
  claims: Claims;
  currentScope: ScopeSource;
  now(): number;
  log(message: string): void;
}

/** The console as the host knows it: where it is, who is signed in to it, and whether anybody has it open. */
export class Desk {
  /** Set by whoever serves a console. It makes sure that the address works before it gives it. */
  locate?: (taskId: string) => Promise<string>;
  /** Set where a person can be got at with no console open: one can be opened, or an approver token is set. */
  canSummon = false;
  readonly #services: DeskServices;

  constructor(services: DeskServices) {
    this.#services = services;
  }

  /** Adds the review address to a reply that says that one of the host's tasks waits. */
  async withReviewUrl(reply: AppReply): Promise<AppReply> {
    const taskId = waitingTaskOf(reply);
    if (!taskId || !this.locate || reply.status === 'error') return reply;
    const advice = howToWait(taskId);
    try {
      const reviewUrl = await this.locate(taskId);
      return {
        ...reply,
        reviewUrl,
        text: reply.text.replace(advice, () => `The user can review it at ${reviewUrl} . ${advice}`),
      };
    } catch (error) {
      this.#services.log(`The console cannot be served. ${messageOf(error)}`);
      return reply;
    }
  }

  /**
   * A code that signs one browser in, once: to the console, or to one app's page for as long as the token
   * that it came `from` is signed in. Only its hash is stored.
   */
  createLink(lifeMs: number, page?: { appId: string; from: string }): Promise<string> {
    return this.#services.store.write((db) =>
      this.#issue(
        db,
        { kind: 'link', appId: page?.appId ?? '', parent: page ? sha256(page.from) : null },
        lifeMs,
      ),
    );
  }

  /** A code that signs a browser in to the console as this member of the account. */
  createMemberLink(lifeMs: number, { person, role }: Actor): Promise<string> {
    return this.#services.store.write((db) =>
      this.#issue(db, { kind: 'link', appId: '', parent: null, person, role }, lifeMs),
    );
  }

  /** Gives the browser's token, or nothing if the code is used or too old. */
  signIn(code: string, appId = ''): Promise<string | undefined> {
    return this.#services.store.write(async (db) => {
      const wanted = { hash: sha256(code), kind: 'link', scope: this.#scope(), appId } as const;
      const link = await db
        .deleteFrom('signIns')
        .where((row) => row.and(wanted))
        .returningAll()
        .executeTakeFirst();
      if (!link || link.expiresAt <= this.#services.now()) return undefined;
      const { parent, person, role } = link;
      const lifeMs = Math.min(role ? MEMBER_SESSION_MS : SESSION_MS, await this.#lifeLeft(db, parent));
      return this.#issue(db, { kind: 'session', appId, parent, person, role }, lifeMs);
    });
  }

  async isSignedIn(token: string, appId = ''): Promise<boolean> {
    const wanted = { hash: sha256(token), kind: 'session', scope: this.#scope(), appId } as const;
    const session = await this.#services.store.read((db) =>
      db
        .selectFrom('signIns')
        .select('expiresAt')
        .where((row) => row.and(wanted))
        .executeTakeFirst(),
    );
    return session !== undefined && session.expiresAt > this.#services.now();
  }

  /** Without a token, signs every browser out. */
  async signOut(token?: string): Promise<void> {
    await this.#services.store.write((db) => {
      // An admin may have opened pages in other accounts.
      const which =
        token === undefined ? { scope: this.#scope() } : { hash: sha256(token), parent: sha256(token) };
      return db
        .deleteFrom('signIns')
        .where((row) => row.or(which))
        .execute();
    });
  }

  /** Says that a signed-in console is open, until the function that it returns is called or the process dies. */
  async attend(): Promise<() => Promise<void>> {
    const { claims, log } = this.#services;
    const name = `${this.#scope()}/open/${randomUUID()}`;
    const report = (error: unknown): void => log(messageOf(error));
    await claims.take(name, name, PRESENCE_MS);
    await claims.release(`${this.#scope()}/summons`); // it has been answered
    const renewal = setInterval(
      () => claims.take(name, name, PRESENCE_MS).catch(report),
      PRESENCE_MS / 3,
    ).unref();
    return () => {
      clearInterval(renewal);
      return claims.release(name, name).catch(() => undefined); // it lapses by itself
    };
  }

  isOpen(): Promise<boolean> {
    return this.#services.claims.anyUnder(`${this.#scope()}/open/`);
  }

  async isReachable(): Promise<boolean> {
    return this.canSummon || this.isOpen();
  }

  /** True for the one process that should now open a console for the person. */
  async shouldSummon(): Promise<boolean> {
    return (
      !(await this.isOpen()) &&
      this.#services.claims.take(`${this.#scope()}/summons`, randomUUID(), SUMMONS_MS)
    );
  }

  /** A page stays open no longer than the token that it was opened with. */
  async #lifeLeft(db: Database, parent: string | null): Promise<number> {
    if (parent === null) return Infinity;
    const from = (table: 'tokens' | 'signIns') =>
      db.selectFrom(table).select('expiresAt').where('hash', '=', parent).executeTakeFirst();
    const expiresAt = ((await from('signIns')) ?? (await from('tokens')))?.expiresAt;
    return (expiresAt ?? Infinity) - this.#services.now();
  }

  async #issue(
    db: Database,
    purpose: Omit<Insertable<Tables['signIns']>, 'hash' | 'scope' | 'expiresAt'>,
    lifeMs: number,
  ): Promise<string> {
    const secret = randomSecret();
    await db
      .insertInto('signIns')
      .values({
        hash: sha256(secret),
        scope: this.#scope(),
        ...purpose,
        expiresAt: this.#services.now() + lifeMs,
      })
      .execute();
    return secret;
  }

  #scope(): string {
    return beginSession(this.#services.currentScope).scope;
  }
}
