// Makes test/fixtures/released-store anew: builds the released commit in a temporary folder, uses it on each
// database, and keeps what it stored. Run it from the repository's root, in a clone that has the history:
//   node scripts/released-store/make.mjs
import { cpSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { locatePostgres, startPostgres } from '../postgres.mjs';
import { run } from '../run.mjs';
import { use } from './use.mjs';

const RELEASED = 'fdff2bd';
const FIXTURE = resolve('test/fixtures/released-store');
/** An image's reply holds the path of its file. This takes the place of the temporary folder there. */
const NEUTRAL_FOLDER = '/home/user';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'gatehouse-released-')));
const checkout = join(scratch, 'checkout');

function build() {
  mkdirSync(checkout);
  run('git', ['archive', '--output', join(scratch, 'released.tar'), RELEASED]);
  run('tar', ['-xf', join(scratch, 'released.tar'), '-C', checkout]);
  run('npm', ['ci', '--ignore-scripts'], { cwd: checkout });
  run('npm', ['run', 'build'], { cwd: checkout });
}

/** Keeps the home, without its cache and its database. */
async function make(name, store) {
  const [dir, kept] = [join(scratch, name), join(FIXTURE, name)];
  mkdirSync(dir);
  const facts = await use(checkout, dir, store);
  rmSync(kept, { recursive: true, force: true });
  for (const entry of readdirSync(join(dir, 'home')).filter((one) => !/^(cache$|gatehouse\.db)/.test(one)))
    cpSync(join(dir, 'home', entry), join(kept, 'home', entry), { recursive: true });
  writeFileSync(join(kept, 'facts.json'), `${JSON.stringify(facts, null, 2)}\n`);
  return { dir, kept };
}

async function makeSqlite() {
  const { dir, kept } = await make('sqlite');
  const db = new DatabaseSync(join(dir, 'home/gatehouse.db'));
  for (const column of ['reply', 'summary'])
    db.prepare(`update taskBodies set ${column} = replace(${column}, ?, ?)`).run(dir, NEUTRAL_FOLDER);
  db.prepare('vacuum into ?').run(join(kept, 'home/gatehouse.db'));
  db.close();
}

async function makePostgres() {
  const { server, remove } = await startPostgres(locatePostgres());
  try {
    const url = `${server.url}/released`;
    run(join(server.bin, 'psql'), ['-X', `${server.url}/postgres`, '-c', 'create database released']);
    const { dir, kept } = await make('postgres', url);
    const dump = run(join(server.bin, 'pg_dump'), ['--no-owner', '--no-privileges', url]);
    // Without the comments, and the settings and commands that only some versions of PostgreSQL know.
    const plain = dump.replace(/^(--.*|SET \w+_timeout .*|\\(un)?restrict .*)?\n/gm, '');
    writeFileSync(join(kept, 'dump.sql'), plain.replaceAll(dir, NEUTRAL_FOLDER));
  } finally {
    await remove();
  }
}

try {
  build();
  await makeSqlite();
  await makePostgres();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
