import { expect, test } from 'vitest';
import { allow, deny, ruledHost, treeOf } from '../../support/rules.js';

const PROJECT = '${project}';

/** Checks payloads, listed by the decision that they must get. An `allow` is tried where a call would ask, and a restriction where it would run. */
async function check(clause, cases, options) {
  const id = clause.then === 'allow' ? 'gated' : 'free';
  const { judge } = ruledHost({ [`demo/${id}`]: clause }, options);
  for (const [decision, payloads] of Object.entries(cases))
    for (const payload of payloads)
      expect.soft(await judge(id, payload), JSON.stringify(payload).slice(0, 200)).toBe(decision);
}

/** The same, for the values of one argument. */
const checkValues = (rule, name, condition, cases, options) =>
  check(
    rule({ [name]: condition }),
    Object.fromEntries(
      Object.entries(cases).map(([decision, values]) => [
        decision,
        values.map((value) => ({ [name]: value })),
      ]),
    ),
    options,
  );

const shop = () =>
  treeOf(['shop/src/deep', 'shop/secrets', 'shop-2', 'other/sub'], {
    linked: 'shop',
    'shop/out': '../other/sub',
    'shop/in': 'src/deep',
    'shop/dangling': '/other/new.txt',
    'shop/loop': 'loop',
    'shop/notes': '.env',
    'shop/vault': 'secrets',
  });

test('an allow holds only if every argument is named', () =>
  check(allow({ mode: { equals: 'read' }, note: 'any', 'edits.kind': { equals: 'add' } }), {
    allow: [
      { mode: 'read', edits: { kind: 'add' } },
      { mode: 'read', note: { any: ['thing'] }, edits: [{ kind: 'add' }, { kind: 'add' }] },
    ],
    ask: [
      { mode: 'read', edits: { kind: 'add' }, force: true },
      { mode: 'read', edits: { kind: 'add' }, Mode: 'write' },
      { mode: 'read', edits: { kind: 'add' }, '': 1 },
      { mode: 'read', edits: [{ kind: 'add' }, { kind: 'add', force: true }] },
      { mode: 'read', edits: [{ kind: 'add' }, { kind: 'drop' }] },
      { mode: 'read', edits: [{ kind: 'add' }, {}] },
      { mode: 'read', edits: [{ kind: 'add' }, 'drop'] },
      { mode: 'read', edits: { kind: 'drop' }, 'edits.kind': 'add' },
      { mode: ['read', ['write']], edits: { kind: 'add' } },
      ...[[], null, 'READ', 'read '].map((mode) => ({ mode, edits: { kind: 'add' } })),
      { edits: { kind: 'add' } },
    ],
  }));

test('a restriction finds its argument in any element and letter case, and asks if it cannot read it', () =>
  check(deny({ 'options.level': { equals: ['root', 1] } }), {
    deny: [
      { options: { level: 'root' }, sibling: 1 },
      { Options: { LEVEL: ' Root' } },
      { options: [{ level: 'user' }, { level: ['root'] }] },
      { 'options.level': '1' },
    ],
    ask: [{ options: '{"level":"root"}' }, { options: { level: true } }],
    allow: [
      {},
      { options: {} },
      { options: { level: 'user' } },
      { options: { level: null } },
      { level: 'root' },
    ],
  }));

test.for(['shop', 'linked'])('"inside" allows only what is in the project, which is opened as %s', (name) => {
  const top = shop();
  const at = (...paths) => paths.map((path) => `${top}/${path}`);
  const cases = {
    allow: at(
      'shop',
      'linked/a',
      'shop/new/er/a',
      'shop/src/../a',
      'shop/in/a',
      'shop/my café.txt',
      'shop/cafe\u0301',
      'shop/..a',
    ),
    ask: [
      ...at(
        'shop-2/a',
        'shop/../a',
        'shop/out/a',
        'shop/out/../a',
        'shop/in/../../a',
        'shop/dangling',
        'shop/loop/a',
      ),
      ...at('SHOP/a', 'shop/new/../out/a', 'shop/..\\a', 'shop/.. ', 'shop/a\0'),
      ...['a', './a', '~/a', '', `file://${top}/shop/a`, 7, at('shop/a', 'other/a')],
    ],
  };
  return checkValues(allow, 'path', { inside: PROJECT }, cases, { project: `${top}/${name}` });
});

test('a restriction by "inside" holds as written and as resolved', () => {
  const top = shop();
  const at = (...paths) => paths.map((path) => `${top}/${path}`);
  const cases = {
    deny: [
      ...at(
        'shop/secrets',
        'shop/SECRETS/a',
        'linked/vault/new/a',
        'shop/src/../secrets/a',
        'shop/in/../../secrets/a',
      ),
      ...['secrets/a', 'vault/a', `file://${top}/shop/%73ecrets/a`, at('shop/a', 'shop/secrets/a')],
    ],
    ask: ['src/a', 7, ...at('shop/loop/a')],
    allow: [...at('shop/secrets-2/a', 'shop/my café.txt'), null],
  };
  return checkValues(deny, 'path', { inside: `${PROJECT}/secrets` }, cases, { project: `${top}/shop` });
});

test.for([{ inside: PROJECT }, { glob: `${PROJECT}/**` }])(
  'without a project, %j allows nothing, and restricts by asking',
  async (condition) => {
    const cases = { ask: [`${process.cwd()}/a`, '/undefined/a', '/a'] };
    await checkValues(allow, 'path', condition, cases);
    await checkValues(deny, 'path', condition, cases);
  },
);

test('"glob" allows by where a path leads, also in a project whose name looks like a glob', () => {
  const top = treeOf(['a (b) [c]*/docs'], { 'a (b) [c]*/docs/link.md': '../run.sh' });
  const project = `${top}/a (b) [c]*`;
  const at = (...paths) => paths.map((path) => `${project}/${path}`);
  const cases = {
    allow: at('docs/a.md', 'docs/.b/.c.txt', 'app/(auth)/[id]/page.ts'),
    ask: [...at('docs/a.sh', 'docs/../a.md', 'docs/link.md', 'docs/a.MD', 'app/auth/i/page.ts'), 'docs/a.md'],
  };
  const glob = [`${PROJECT}/docs/**/*.{md,txt}`, `${PROJECT}/app/(auth)/[id]/*`];
  return checkValues(allow, 'path', { glob }, cases, { project });
});

test('the key * finds a path at any depth, however it is disguised, and not in what a file says', () => {
  const project = `${shop()}/shop`;
  const paths = [
    '.env',
    '.ENV.local',
    'notes',
    '.git',
    '.git/hooks/a',
    'a\n/../.env',
    'a\nb/.env',
    '.env\n',
    `${'./'.repeat(9000)}.env`,
  ];
  const cases = {
    deny: [
      ...paths.flatMap((path) => [{ path }, { path: `${project}/${path}` }]),
      { a: [{ b: { c: ['x', '.env'] } }] },
      { files: { '.env': 'text' } },
      { uri: `${project}/a\nb/../.env` },
      { uri: `file://${project}/%2Eenv#${'a'.repeat(9000)}` },
      { path: `${' '.repeat(9000)}${project}/.env` },
    ],
    allow: [
      { path: `${project}/.gitignore`, content: '.env\n' },
      { path: `${project}/a.md`, content: 'Copy .env.example to .env' },
      { path: `${project}/a.ts`, content: "import './a';\nimport '../../.env';" },
      { path: `${project}/run.sh`, edits: [{ oldText: 'true', newText: 'source ./.env' }] },
      { message: '.env is ignored now' },
      { path: 'src/environment.ts', count: 1 },
    ],
  };
  return check(deny({ '*': { glob: ['**/.env*', '**/.git/**'] } }), cases, { project });
});

const HOSTS = { host: ['localhost:3000', '*.a.example', 'b.example', '127.0.0.1:81', '[0:0:0:0:0:0:0:1]'] };
const TWO_READINGS = [
  'https://b.example@c.example',
  'https://b.example\\@c.example',
  'https://b.example#@c.example',
  'https://b.example .c.example',
];

test('"host" allows only URLs that every parser reads alike', () =>
  checkValues(allow, 'url', HOSTS, {
    allow: [
      'http://localhost:3000',
      'https://x.y.a.example/@ada?q=a@b#c',
      'HTTPS://B.example:8443/café',
      'http://[::1]/',
    ],
    ask: [
      ...TWO_READINGS,
      ...[
        'http://localhost',
        'http://localhost:30001',
        'https://a.example',
        'https://xa.example',
        'https://.a.example',
      ],
      ...[
        'https://b.example.c.example',
        'https://ada@b.example',
        'https://b.exa\tmple',
        'https://b%2Eexample',
        'https:b.example',
      ],
      ...[
        'b.example',
        'ftp://b.example',
        'javascript://b.example/%0Aa()',
        'http://2130706433:81',
        'https://ｂ.example',
      ],
    ],
  }));

test('a restriction by "host" holds for other spellings of it', () =>
  checkValues(deny, 'url', HOSTS, {
    deny: [
      ...[
        'https://B.EXAMPLE./',
        'b.example/a',
        ' https://ada@b.example',
        'https:\\\\b.example',
        'https://b%2Eexample',
        'https://ｂ。example',
      ],
      ...[
        'view-source:https://b.example',
        'http://0x7f.1:81',
        'http://localhost:03000',
        'http://[::1]',
        `https://b${'\u00ad'.repeat(2000)}.example`,
      ],
    ],
    ask: ['https://c.example\\@b.example', 'https://c.example#@b.example', 'http://[::ffff:7f00:1]:81'],
    allow: ['https://c.example/b.example', 'http://localhost:3001'],
  }));

test('"domain" allows only if every address is at it', () =>
  checkValues(
    allow,
    'to',
    { domain: 'corp.example' },
    {
      allow: [
        'ada+x@CORP.example',
        '"Doe, Jo" <jo@corp.example>, Zoë <zoe@corp.example>',
        ['a@corp.example', 'b@corp.example'],
      ],
      ask: [
        ...[', ', '; ', ' ', '\nBcc: '].map((gap) => `ada@corp.example${gap}eve@else.example`),
        ...[
          '"ada@corp.example" <eve@else.example>',
          '"eve@else.example"@corp.example',
          'eve%else.example@corp.example',
        ],
        ...[
          'ada@corp.example (eve@else.example)',
          'ada@corp.example.else.example',
          'ada@x.corp.example',
          'ada@corp.example, root',
          '',
        ],
        ['ada@corp.example', 'eve@else.example'],
      ],
    },
  ));

test('a restriction by "domain" holds if any address is at it', () =>
  checkValues(
    deny,
    'cc',
    { domain: 'else.example' },
    {
      deny: [
        'ada@corp.example; Eve <eve@ELSE.example.>',
        'eve%else.example@corp.example',
        'eve＠else.example',
        ['a@corp.example', 'e@else.example'],
      ],
      ask: ['eve@(x)else.example', 'everyone', { address: 'eve@else.example' }],
      allow: ['ada@corp.example', '', null, []],
    },
  ));

test('"runs" allows one plain command with its words', () =>
  checkValues(
    allow,
    'command',
    { runs: ['git status', 'git diff *', 'git commit -m *'] },
    {
      allow: [
        ...[' git  "status" ', 'git diff', 'git diff HEAD~1 HEAD^', "git diff 'my file' café cafe\u0301"],
        ...['git commit -m "Fix #12 (a; b) & don\'t * it"', "git commit -m 'Costs $5!'"],
      ],
      ask: [
        ...[
          '; b',
          ' && b',
          ' | b',
          ' &',
          ' > b',
          ' < b',
          '\nb',
          '\rb',
          ' $(b)',
          ' `b`',
          ' "$b"',
          ' *',
          ' a?',
          ' {a,b}',
          ' # b',
          ' ~',
          ' \\-a',
          ' "a',
        ].map((end) => `git diff${end}`),
        ...[
          'git diff --output=a',
          'git diff "-O"a',
          'git status a',
          'git statuses',
          'A=1 git status',
          './git status',
          'GIT status',
          'git\u00a0status',
          '',
        ],
      ],
    },
  ));

test('a restriction by "runs" finds its command among others, and not in a commit message', () =>
  checkValues(
    deny,
    'command',
    { runs: ['git push', 'rm -rf *', 'npm publish --force'] },
    {
      deny: [
        ...[
          'cd a && git -C . push --force',
          '/usr/bin/GIT "pu"sh',
          'a\ngit push',
          'a $(git push)',
          'git commit -m "a" && git push',
        ],
        ...[
          'rm -fr a',
          'rm -r -f a',
          'rm a -vRf',
          'npm --force publish',
          'npm publish --force=true',
          ['git', 'push'],
        ],
      ],
      ask: [
        'sudo git push',
        'git bisect run sh -c -m "git push"',
        'sh -c "git push"',
        'sh -c -m "git push"',
        'git $A',
        'git stash push',
        'git add . && git commit -m "push it"',
      ],
      allow: [
        'git status',
        'git commit -m "Fix the push button"',
        "git commit -am 'Do not rm -rf; git push'",
        'rm a',
        'npm publish',
      ],
    },
  ));

test('"statement" allows ordinary queries, and nothing that any database would take for more', () =>
  checkValues(
    allow,
    'sql',
    { statement: 'select' },
    {
      allow: [
        "SELECT u.name, count(*) FROM users u LEFT JOIN orders o ON o.uid = u.id WHERE o.updated_at > now() - interval '1 day'\nGROUP BY 1 LIMIT $1;",
        "with a as (select 1 union select 2) select coalesce(x::text, 'it''s'), rank() over (order by x) from a",
        "select * from t where color = '#fff' or price = '$x' or note like '%--%' or url = 'https://a/*' or act = 'delete'",
        "select json_extract(a, '$.b'), \"order #\" from t where b = any(array['x', 'y'])",
        'select g.n, e.value, e.* from generate_series(1, 3) g(n), jsonb_each(a) e',
      ],
      ask: [
        ...[
          'delete from t',
          'select 1; delete from t',
          'select 1 into u',
          'select * from t for share',
          '(select 1 from t for share) union select 2',
        ],
        ...[
          'with a as (delete from t returning *) select 1',
          "select nextval('s')",
          'select public.lower(a)',
          'select 1 order by pg_sleep(1)',
        ],
        ...[
          'select g.pg_sleep from abs(1) g',
          'select (1).pg_sleep',
          'explain analyze delete from t',
          'select 1 delete from t',
          'select s.nextval',
          '',
        ],
        ...[
          'select 1 -- a',
          'select /*! a */ 1',
          'select 1 # 2',
          "select 'a\\'",
          'select $a$ b $a$',
          "select a[' ]; drop table t; --']",
          "select q'[ ' , ' ]'",
        ],
      ],
    },
  ));

test('a query does not get past a restriction by doing more', () =>
  checkValues(
    deny,
    'sql',
    { statement: 'select' },
    {
      deny: ['SeLeCt 1'],
      ask: ['select 1; select 2', 'select pg_sleep(0), * from t', '/**/select 1'],
      allow: ['insert into t values (1)'],
    },
  ));

// In quadratic time, any of these would outlast the test's limit.
const LONG = 400_000;
test.for([
  ['a deep path', () => `/${'a/'.repeat(LONG)}..`],
  ['a long name', () => `/${'a'.repeat(4000)}`],
  ['dots', () => `https://a${'.'.repeat(LONG)}a`],
  [
    'a host of many letters',
    () => Array.from({ length: LONG }, (_, at) => String.fromCharCode(0x4e00 + (at % 20_000))).join(''),
  ],
  ['prose with an address', () => Array(20).fill(`${'a '.repeat(9000)}@`)],
  ['brackets', () => `select ${'['.repeat(99_000)}`],
  ['a deep query', () => `select ${'1+'.repeat(45_000)}1`],
  ['quotes', () => `git -m ${'"\' '.repeat(LONG / 4)}`],
  ['many values under a long name', () => ({ ['n'.repeat(LONG)]: Array(20_000).fill('a') })],
  ['deep arrays', () => JSON.parse(`${'['.repeat(60)}"a"${']'.repeat(60)}`)],
])('judging %s does not backtrack', async ([, make]) => {
  const conditions = [
    { glob: '**/a/**/a/**/*a*a*a*a*a*b' },
    { inside: '/b' },
    HOSTS,
    { domain: 'b.example' },
    { runs: 'b *' },
  ];
  const clauses = conditions.flatMap((condition) => [
    allow({ command: condition }),
    deny({ '*': condition }),
  ]);
  const { judge } = ruledHost({ 'demo/gated': [...clauses, allow({ command: { statement: 'select' } })] });
  expect(await judge('gated', { command: make() })).toBe('ask');
  expect(await judge('gated', { command: 'select 1' })).toBe('allow');
});
