import { AppContractError } from '../../sdk/errors.js';
import { writeAudit } from '../audit/writing.js';
import type { Services } from '../services.js';
import { reaches } from '../session.js';
import { patternOf } from './remember.js';

export interface StoredRule {
  id: string;
  appId: string;
  pattern: string;
  /** Set where it holds for one caller only. */
  caller?: { client: string | null; project: string | null };
  approver: string;
  createdAt: string;
  expiresAt: string | null;
}

/** The remembered decisions, as an approver sees them. */
export class StoredRules {
  readonly #services: Services;

  constructor(services: Services) {
    this.#services = services;
  }

  async list(): Promise<StoredRule[]> {
    const { store, now } = this.#services;
    const session = this.#services.session();
    const rows = await store.read((db) =>
      db.selectFrom('rules').selectAll().where('scope', '=', session.scope).orderBy('createdAt').execute(),
    );
    return rows
      .filter(({ appId, expiresAt }) => reaches(session, appId) && (expiresAt === null || expiresAt > now()))
      .map((row) => ({
        id: row.id,
        appId: row.appId,
        pattern: patternOf(row),
        ...(row.callerId !== null && { caller: { client: row.client, project: row.project } }),
        approver: row.approver,
        createdAt: new Date(row.createdAt).toISOString(),
        expiresAt: row.expiresAt === null ? null : new Date(row.expiresAt).toISOString(),
      }));
  }

  async revoke(id: string, approver: string): Promise<void> {
    const { store, now } = this.#services;
    const session = this.#services.session();
    const { scope } = session;
    await store.write(async (db) => {
      const rule = await db
        .deleteFrom('rules')
        .where('scope', '=', scope)
        .where('id', '=', id)
        .returningAll()
        .executeTakeFirst();
      if (!rule || !reaches(session, rule.appId))
        throw new AppContractError('UNKNOWN_RULE', 'There is no such rule. List the rules to find its id.');
      const { appId, capabilityId } = rule;
      await writeAudit(db, {
        at: now(),
        scope,
        event: 'forget',
        appId,
        capabilityId: capabilityId ?? '*',
        rule: patternOf(rule),
        approver,
      });
    });
  }
}
