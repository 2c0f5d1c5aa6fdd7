import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allow, checkBothAnswers, ruledHost } from '../../support/rules.js';
import { newDatabase, psql } from '../../support/store.js';

const SETUP = `create table t (n int); insert into t values (1), (2); create sequence s;
  create function bump(int) returns int language sql as 'update t set n = n + 1 returning n';`;

const pick = (...choices) => fc.constantFrom(...choices);
const mostly = (usual, rare) => fc.oneof({ weight: 6, arbitrary: usual }, rare);
const filled = (template, part) =>
  fc.tuple(template, part).map(([text, inner]) => text.replace('@', () => inner));

/** Every one of these is valid, so in a read-only transaction it can fail only by writing. */
const { query } = fc.letrec((tie) => ({
  number: fc.oneof(
    { maxDepth: 3 },
    mostly(
      pick('1', "length('; -- # $a$')", "length('it''s')", 'abs(-2)', '(select max(n) from t)'),
      pick(
        "nextval('s')::int",
        'bump(1)',
        'public.bump(1)',
        '(1).bump',
        '(select g.bump from abs(1) g)',
        'lo_create(0)::int',
      ),
    ),
    filled(pick('coalesce(@, 0)', 'case when true then @ end', '(array[@])[1]', '1 + @'), tie('number')),
    filled(pick('(select count(q.*)::int from (@) q)', '(exists (@))::int'), tie('query')),
  ),
  query: filled(
    mostly(
      pick(
        'select @',
        'select n from t where n >= @',
        'select n from t order by n + @',
        'select 1 union select @',
        'with w as (select @) select * from w',
        'select g.n from generate_series(1, @) g(n)',
      ),
      pick('select @ from t for update', 'select @ from (select * from t for key share) l'),
    ),
    tie('number'),
  ),
}));
const statement = filled(
  mostly(
    pick('@', '@;'),
    pick(
      '@; delete from t',
      'with d as (delete from t returning n) select * from (@) q',
      'select 1 as n into u from (@) q',
      'insert into t @',
    ),
  ),
  query,
);

test('what "select" allows succeeds in a read-only transaction', async () => {
  const database = newDatabase();
  psql(database, SETUP);
  const { judge } = ruledHost({ 'demo/gated': allow({ sql: { statement: 'select' } }) });
  const allowed = [];
  await checkBothAnswers(
    statement,
    async (sql) => (await judge('gated', { sql })) === 'allow' && allowed.push(sql) > 0,
  );
  const readOnly = (statements) =>
    psql(database, `begin read only; ${statements.join(';\n')}; select 'done'; commit`);
  expect(readOnly(allowed)).toMatch(/done\n$/);
  expect(() => readOnly(['select g.bump from abs(1) g'])).toThrow(/read-only transaction/);
});
