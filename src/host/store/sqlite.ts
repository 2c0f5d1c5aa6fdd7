import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from '@photostructure/sqlite';
import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
} from 'kysely';
import { messageOf } from '../../sdk/errors.js';
import type { Backend, Work } from './link.js';
import { migrate } from './migrations.js';
import { RETIRED, retiredFor } from './retirement.js';
import type { Database, Tables } from './tables.js';
import { decodeRow, encodeValue } from './text.js';

const LOCK_PATIENCE_MS = 5000;
const POLL_MS = 25; // an approval given in another process should start the call within 100 ms
const CACHED_STATEMENTS = 200;

/** Takes the write lock first, so that what a transaction reads is still true when it writes. */
class ImmediateDriver extends SqliteDriver {
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw('begin immediate'));
  }
}

function adapt(sqlite: DatabaseSyncInstance): SqliteDatabase {
  const statements = new Map<string, StatementSyncInstance>();
  return {
    get inTransaction() {
      return sqlite.isTransaction;
    },
    close: () => sqlite.close(),
    prepare(sql) {
      if (statements.size > CACHED_STATEMENTS) statements.clear();
      const statement = statements.get(sql) ?? sqlite.prepare(sql);
      statements.set(sql, statement);
      return {
        reader: statement.columns().length > 0,
        all: (parameters) => statement.all(...parameters.map(encodeValue)).map(decodeRow),
        run: (parameters) => statement.run(...parameters.map(encodeValue)),
        iterate: (parameters) =>
          statement
            .all(...parameters.map(encodeValue))
            .map(decodeRow)
            .values(),
      };
    },
  };
}

/** Waits for another process's lock here, since SQLite's own waiting would stop the event loop. */
async function whenUnlocked<T>(attempt: () => T | Promise<T>): Promise<T> {
  const deadline = performance.now() + LOCK_PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!/database is locked/.test(messageOf(error)) || performance.now() > deadline) throw error;
      await sleep(1 + Math.random() * 10);
    }
  }
}

function pollForChanges(sqlite: DatabaseSyncInstance, onChange: () => void): () => void {
  const version = sqlite.prepare('pragma data_version');
  let seen: unknown;
  const timer = setInterval(() => {
    const before = seen;
    try {
      seen = version.get().data_version;
    } catch {
      seen = undefined; // the watcher's own query will report what is wrong
    }
    if (seen !== before) onChange();
  }, POLL_MS);
  timer.unref();
  return () => clearInterval(timer);
}

interface Opening {
  evenIfRetired?: boolean;
  /** Throws to refuse the store. */
  admit?: Work<void>;
}

export async function openSqlite(file: string, { evenIfRetired, admit }: Opening = {}): Promise<Backend> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // SQLite would make it readable to all. Only a new file is opened: closing one drops the process's locks on it.
  if (!existsSync(file)) closeSync(openSync(file, 'a', 0o600));
  const sqlite = new DatabaseSync(file, { timeout: 0 });
  const config = { database: adapt(sqlite) };
  const db: Database = new Kysely<Tables>({
    dialect: new (class extends SqliteDialect {
      override createDriver(): Driver {
        return new ImmediateDriver(config);
      }
    })(config),
  });
  const backend: Backend = {
    now: () => Date.now(),
    read: (query) => whenUnlocked(() => query(db)),
    write: (work) => whenUnlocked(() => db.transaction().execute(work)),
    watch: (onChange) => pollForChanges(sqlite, onChange),
    close: () => db.destroy(),
  };
  try {
    // A spent ticket must be on disk before its call is dispatched.
    await whenUnlocked(() =>
      sqlite.exec('pragma journal_mode=wal; pragma synchronous=full; pragma fullfsync=on'),
    );
    await backend.write(async (tx) => {
      if (!evenIfRetired && (await retiredFor(tx))) throw new Error(RETIRED);
      await migrate(tx, { serial: 'integer', sortedText: 'text' });
      await admit?.(tx);
    });
  } catch (error) {
    sqlite.close();
    throw error;
  }
  return backend;
}
