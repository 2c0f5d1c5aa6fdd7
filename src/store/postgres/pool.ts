import { Kysely, PostgresDialect, type PostgresPoolClient } from 'kysely';
import pg from 'pg';
import type { Database, Tables } from '../tables.js';
import { decodeText, encodeValue } from '../text.js';

const { INT8, NUMERIC, TEXT } = pg.types.builtins;

const types = new pg.TypeOverrides();
types.setTypeParser(INT8, Number);
types.setTypeParser(NUMERIC, Number);
types.setTypeParser(TEXT, decodeText);

export function clientConfig(connectionString: string): pg.ClientConfig {
  return {
    connectionString,
    types,
    application_name: 'gatehouse',
    keepAlive: true,
    connectionTimeoutMillis: 5000,
    // A paused process loses the lock before the others give up waiting, or their leases lapse.
    idle_in_transaction_session_timeout: 5000,
    lock_timeout: 8000,
    query_timeout: 30_000,
  };
}

/** A connection that failed without an answer from the server may be inside a transaction, so it is never reused. */
function wrapClient(client: pg.PoolClient): PostgresPoolClient {
  let broken = false;
  const query = async (sql: string, values: unknown[]): Promise<pg.QueryResult> => {
    try {
      return await client.query(sql, values.map(encodeValue));
    } catch (error) {
      broken ||= !(error instanceof pg.DatabaseError);
      throw error;
    }
  };
  return { query, release: () => client.release(broken) } as unknown as PostgresPoolClient; // it has no cursors
}

export function connect(url: string): Database {
  // A lost connection fails the query that uses it, and that reports it.
  const ignore = (): void => undefined;
  const pool = new pg.Pool({ ...clientConfig(url), max: 8 })
    .on('error', ignore)
    .on('connect', (client) => client.on('error', ignore));
  return new Kysely<Tables>({
    dialect: new PostgresDialect({
      pool: { connect: async () => wrapClient(await pool.connect()), end: () => pool.end() },
    }),
  });
}
