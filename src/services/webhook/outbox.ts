import { randomUUID } from 'node:crypto';
import { LOCAL } from '../../sdk/index.js';
import { accountNamed, Claims, type Database, type DatabaseConnection, Store } from '../../store/index.js';

const CLAIM = 'webhook';
const CLAIM_MS = 20_000;
const RENEW_MS = 5000; // what is left of the claim must outlast a delivery

/** The waiting requests, of all accounts, that the webhook has not been told of. One process at a time delivers them. */
export class WebhookOutbox {
  readonly #holder = randomUUID();
  readonly #store: Store;
  readonly #claims: Claims;
  #claimedAt = -Infinity;

  constructor(private readonly connection: DatabaseConnection) {
    this.#store = new Store(connection, accountNamed(LOCAL));
    this.#claims = new Claims(this.#store, () => connection.now());
  }

  /** The accounts that have any, by name. There are none while another process holds the claim. */
  async accounts(): Promise<string[]> {
    const rows = await this.#store.read((db) => {
      const othersClaim = db
        .selectFrom('claims')
        .select('holder')
        .where('claims.name', '=', CLAIM)
        .where('holder', '!=', this.#holder)
        .where('until', '>', this.connection.now());
      return this.#requests(db)
        .leftJoin('accounts', 'accounts.scope', 'tasks.scope')
        .select('accounts.name')
        .distinct()
        .where((row) =>
          row('accounts.name', 'is not', null).or('tasks.scope', '=', accountNamed(LOCAL).scope),
        )
        .where(({ not, exists }) => not(exists(othersClaim)))
        .execute();
    });
    return rows.map(({ name }) => name ?? LOCAL).sort();
  }

  /** Takes or renews the right to deliver. False if another process has it. */
  async claim(): Promise<boolean> {
    const now = this.connection.now();
    if (Math.abs(now - this.#claimedAt) < RENEW_MS) return true;
    if (!(await this.#claims.take(CLAIM, this.#holder, CLAIM_MS))) return false;
    this.#claimedAt = now;
    return true;
  }

  async releaseClaim(): Promise<void> {
    if (this.connection.now() - this.#claimedAt < CLAIM_MS) await this.#claims.release(CLAIM, this.#holder);
  }

  async oldest(account: string, except: string[]): Promise<string | undefined> {
    const task = await this.#store.read((db) =>
      this.#requests(db)
        .select('id')
        .where('scope', '=', accountNamed(account).scope)
        .where('id', 'not in', ['', ...except])
        .orderBy('createdAt')
        .limit(1)
        .executeTakeFirst(),
    );
    return task?.id;
  }

  async markAnnounced(name: string, taskId: string, revision: number): Promise<void> {
    const account = accountNamed(name);
    await new Store(this.connection, account).write(
      (db) =>
        db
          .updateTable('tasks')
          .set({ announced: revision })
          .where('scope', '=', account.scope)
          .where('id', '=', taskId)
          .where('announced', '<', revision)
          .execute(),
      { quiet: true },
    );
  }

  #requests(db: Database) {
    const now = this.connection.now();
    return db
      .selectFrom('tasks')
      .where('endedAt', 'is', null)
      .where('status', '=', 'needs-approval')
      .where('expiresAt', '>', now)
      .where((task) => task('tied', '=', 0).or('leaseUntil', '>', now))
      .whereRef('announced', '<', 'revision');
  }
}
