import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { inject } from 'vitest';

const databases = new Map();

export const onPostgres = () => inject('postgres') !== undefined;

export const postgresTool = (name, args, input = undefined) =>
  execFileSync(join(inject('postgres').bin, name), args, { input, encoding: 'utf8' });

export const psql = (url, input) => postgresTool('psql', ['-XqAt', '-v', 'ON_ERROR_STOP=1', url], input);

export function newDatabase({ url } = inject('postgres')) {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  psql(`${url}/postgres`, `create database ${name}`);
  return `${url}/${name}`;
}

/** The `store` setting for a home: none where the tests run on SQLite. */
export function storeOf(home) {
  if (onPostgres() && !databases.has(home)) databases.set(home, newDatabase());
  return databases.get(home);
}

export function queryPostgres(url, sql, ...values) {
  const literal = (value) => (value === null ? 'null' : `'${String(value).replaceAll("'", "''")}'`);
  const filled = sql.replaceAll('?', () => literal(values.shift()));
  const reads = /^select/.test(sql);
  return JSON.parse(
    psql(url, reads ? `select json_agg(found) from (${filled}) as found` : filled).trim() || '[]',
  );
}

export function querySqlite(home, sql, ...values) {
  const db = new DatabaseSync(join(home, 'gatehouse.db'), { timeout: 5000 });
  try {
    return db.prepare(sql).all(...values);
  } finally {
    db.close();
  }
}

export const query = (home, ...statement) =>
  databases.has(home) ? queryPostgres(databases.get(home), ...statement) : querySqlite(home, ...statement);
