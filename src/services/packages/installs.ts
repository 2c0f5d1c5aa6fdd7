import { existsSync } from 'node:fs';
import { forgetRules, listTasksIn, type TaskRepository, writeAudit } from '../../host/index.js';
import { sha256 } from '../../platform/index.js';
import { AppContractError, type AppPackage } from '../../sdk/index.js';
import {
  archiveFile,
  archiveFolder,
  type Database,
  type Files,
  type Store,
  type StoredFile,
} from '../../store/index.js';
import { type AppData, deleteFiles, deleteRows, findData } from './app-data.js';
import { isSameSource, type Source } from './source.js';
import { forgetUninstall, recordUninstall, uninstalledSource } from './uninstalled.js';

/** One version of an installed app. */
export interface Release extends Source {
  declared: AppPackage;
}

export interface Install {
  appId: string;
  current: Release;
  previous?: Release;
}

/** Data under an app's id that a package from another source left there. */
export interface ForeignData {
  /** Unknown if an app of the config left it, or a package that Gatehouse 0.1 uninstalled. */
  source?: Source;
  data: AppData;
}

/** What a person decided on such data: the new package gets it, or it is deleted. */
export type DataChoice = 'keep' | 'delete';

interface InstallChange {
  appId: string;
  /** What the change was decided on; it is refused if that has changed meanwhile. */
  from: Install | undefined;
  /** Nothing, to uninstall. */
  to: Omit<Install, 'appId'> | undefined;
  action: 'install' | 'update' | 'rollback' | 'uninstall';
  /** Without it, a change that would give a package foreign data is refused. */
  data?: DataChoice;
  approver: string;
}

/** The installed apps. An archive is written first and named by its hash; one transaction then activates it. */
export class Installs {
  constructor(
    private readonly files: Files,
    private readonly store: Store,
    private readonly tasks: TaskRepository,
    private readonly scope: () => string,
  ) {}

  mayExist(): boolean {
    return this.files.placement.bucket !== undefined || existsSync(this.files.path('packages'));
  }

  /** The hash of each installed app's active package. It is cheap enough to ask before every call. */
  async active(): Promise<Map<string, string>> {
    const rows = await this.store.read((db) =>
      db
        .selectFrom('installs')
        .select(['appId', 'sha256'])
        .where('scope', '=', this.scope())
        .orderBy('appId')
        .execute(),
    );
    return new Map(rows.map((row) => [row.appId, row.sha256]));
  }

  get(appId: string): Promise<Install | undefined> {
    return this.store.read((db) => this.#read(db, appId));
  }

  async saveArchive(appId: string, archive: Buffer): Promise<void> {
    await this.files.write(this.#file(appId, sha256(archive)).key, archive);
  }

  async archive(appId: string, hash: string): Promise<Buffer> {
    const archive = await this.files.read(this.#file(appId, hash));
    if (archive) return archive;
    throw new AppContractError(
      'APP_UNAVAILABLE',
      `The package of ${appId} is missing or was changed ${this.files.placement.bucket ? 'in the bucket' : 'on disk'}. Uninstall it and install it again; its data stays.`,
    );
  }

  /** What a package from that source would get under this id, and may get only with consent. */
  foreignData(appId: string, next: Source): Promise<ForeignData | undefined> {
    return this.store.read((db) => this.#foreignData(db, appId, next));
  }

  async change({ appId, from, to, action, data, approver }: InstallChange): Promise<void> {
    const scope = this.scope();
    const owner = { scope, appId };
    const deleted = await this.tasks.transact(async (tx) => {
      if ((await this.#read(tx.db, appId))?.current.sha256 !== from?.current.sha256) {
        throw new AppContractError(
          'STALE_PLAN',
          `${appId} was changed by something else meanwhile. Look at it, and try again.`,
        );
      }
      const open = (await listTasksIn(tx, scope, { unfinished: true, appId }))[0];
      if (open)
        throw new AppContractError(
          'APP_BUSY',
          `${appId} has an unfinished task (${open.id}, ${open.status}). Let it end, or deny or cancel it, first.`,
        );
      const foreign = to && (await this.#foreignData(tx.db, appId, to.current));
      if (foreign && !data) {
        throw new AppContractError(
          'PERMISSION_REQUIRED',
          `${appId} has data from another source, and nothing was changed. Try again, and choose whether to keep or delete it.`,
        );
      }
      const unwanted = data === 'delete' ? foreign?.data : undefined;
      if (unwanted) await deleteRows(tx.db, owner);
      // At an install too, since Gatehouse 0.1 kept the decisions of what it uninstalled.
      if (!from || !to || !isSameSource(from.current, to.current, { replaces: true }))
        await forgetRules(tx, owner, approver);
      const left = !to && (await findData(tx.db, this.files, owner));
      if (from && left) await recordUninstall(tx, owner, from.current, left);
      else await forgetUninstall(tx.db, owner);
      await tx.db.deleteFrom('installs').where('scope', '=', scope).where('appId', '=', appId).execute();
      if (to)
        await tx.db
          .insertInto('installs')
          .values({ scope, appId, sha256: to.current.sha256, releases: JSON.stringify(to) })
          .execute();
      const digest = to?.current.sha256;
      for (const outcome of foreign ? [`${data}-data`, action] : [action])
        await writeAudit(tx.db, {
          ...owner,
          at: tx.now,
          event: 'install',
          capabilityId: '',
          outcome,
          digest,
          approver,
        });
      return unwanted;
    });
    if (deleted) await deleteFiles(this.files, owner, deleted);
  }

  /** Removes the archives that no kept version uses, also those of a change that was refused or killed. */
  async sweep(appId: string): Promise<void> {
    const install = await this.get(appId);
    const kept = [install?.current, install?.previous].flatMap((one) =>
      one ? this.#file(appId, one.sha256).key : [],
    );
    await this.files.sweep(archiveFolder({ scope: this.scope(), appId }), kept);
  }

  async #foreignData(db: Database, appId: string, next: Source): Promise<ForeignData | undefined> {
    const owner = { scope: this.scope(), appId };
    const data = await findData(db, this.files, owner);
    if (!data) return undefined;
    const install = await this.#read(db, appId);
    const source = install?.current ?? (await uninstalledSource(db, owner, data));
    return source && isSameSource(source, next, { replaces: install !== undefined })
      ? undefined
      : { source, data };
  }

  async #read(db: Database, appId: string): Promise<Install | undefined> {
    const row = await db
      .selectFrom('installs')
      .select('releases')
      .where('scope', '=', this.scope())
      .where('appId', '=', appId)
      .executeTakeFirst();
    return row && { appId, ...JSON.parse(row.releases) };
  }

  #file(appId: string, hash: string): StoredFile {
    return archiveFile({ scope: this.scope(), appId }, hash);
  }
}
