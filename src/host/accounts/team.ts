import { sha256 } from '../digest.js';
import { removeOld } from '../retention.js';
import type { Actor } from '../session.js';
import type { Link } from '../store/link.js';
import { Store } from '../store/store.js';
import { accountNamed, enroll, LOCAL } from './account.js';
import { type Backlog, backlogOf } from './backlog.js';
import { Quota } from './quota.js';
import { Tokens } from './tokens.js';
import type { Unannounced } from './unannounced.js';

export interface SignIn {
  account: string;
  actor: Actor;
  /** It is a browser's token for the console, and not a link or a page's token. */
  opensConsole: boolean;
}

/** The few questions that are asked across accounts. */
export class Team {
  readonly tokens: Tokens;
  readonly #link: Link;
  readonly #store: Store;

  constructor(link: Link) {
    this.#link = link;
    this.#store = new Store(link);
    this.tokens = new Tokens(this.#store);
  }

  /** Throws unless the store answers. */
  async ping(): Promise<void> {
    await this.#store.read((db) => db.selectFrom('accounts').select('scope').limit(1).execute());
  }

  backlog(): Promise<Backlog[]> {
    return backlogOf(this.#store);
  }

  /** An account exists from its first token or sign-in. */
  async accounts(): Promise<string[]> {
    const rows = await this.#store.read((db) => db.selectFrom('accounts').select('name').execute());
    return [...new Set([LOCAL, ...rows.map(({ name }) => name).sort()])];
  }

  async knows(name: string): Promise<boolean> {
    const { scope } = accountNamed(name);
    const found = () =>
      this.#store.read((db) => db.selectFrom('accounts').select('name').where('scope', '=', scope).execute());
    return name === LOCAL || (await found()).length > 0;
  }

  async enroll(name: string): Promise<void> {
    const account = accountNamed(name);
    if (!(await this.knows(name)))
      await new Store(this.#link, account).write((db) => enroll(db, account), { quiet: true });
  }

  quota(name: string, perMinute: number): Quota {
    const account = accountNamed(name);
    return new Quota(new Store(this.#link, account), account.scope, perMinute);
  }

  async unannounced(): Promise<Unannounced> {
    return new (await import('./unannounced.js')).Unannounced(this.#link);
  }

  /** Tidies an account without opening it. */
  removeOlderThan(name: string, ms: number, closing: AbortSignal): Promise<void> {
    const account = accountNamed(name);
    const store = new Store(this.#link, account);
    return removeOld({ store, now: () => store.now(), closing }, account.scope, ms);
  }

  async signEverybodyOut(): Promise<void> {
    await this.#store.write((db) => db.deleteFrom('signIns').execute());
  }

  /** Whether a token, a sign-in or a call has ever had this person's name. */
  hasSeen(person: string): Promise<boolean> {
    return this.#store.read(async (db) => {
      const held = (table: 'tokens' | 'signIns') =>
        db.selectFrom(table).select('person').where('person', '=', person).limit(1);
      const asked = db
        .selectFrom('audit')
        .select('id')
        .where('requester', '=', person)
        .where('event', '=', 'call')
        .limit(1);
      for (const query of [held('tokens'), held('signIns'), asked])
        if (await query.executeTakeFirst()) return true;
      return false;
    });
  }

  /** Whose link, browser token or page token this is. */
  async signInOf(secret: string): Promise<SignIn | undefined> {
    const found = await this.#store.read((db) =>
      db
        .selectFrom('signIns')
        .leftJoin('accounts', 'accounts.scope', 'signIns.scope')
        .select(['name', 'signIns.scope', 'person', 'role', 'kind', 'appId'])
        .where('hash', '=', sha256(secret))
        .where('expiresAt', '>', this.#store.now())
        .executeTakeFirst(),
    );
    const account = found?.name ?? LOCAL;
    if (found?.scope !== accountNamed(account).scope) return undefined;
    return {
      account,
      actor: { person: found.person ?? undefined, role: found.role ?? undefined },
      opensConsole: found.kind === 'session' && found.appId === '',
    };
  }

  /** The unfinished tasks of other accounts than the local one, whose processes are gone. */
  orphans(): Promise<{ account: string; taskId: string }[]> {
    return this.#store.read((db) =>
      db
        .selectFrom('tasks')
        .innerJoin('accounts', 'accounts.scope', 'tasks.scope')
        .select(['name as account', 'id as taskId'])
        .where('endedAt', 'is', null)
        .where('leaseUntil', '<=', this.#store.now())
        .where('name', '!=', LOCAL)
        .execute(),
    );
  }
}
