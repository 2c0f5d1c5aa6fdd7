import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { InvalidArgumentError, program } from 'commander';
import { locatePostgres, startPostgres } from '../scripts/postgres.mjs';
import { begin, follow, withdrawSpares } from './soak/batch.mjs';
import { Fleet, GATEWAYS } from './soak/fleet.mjs';
import { Journey } from './soak/journey.mjs';
import { endingOf, orderViolationsOf, readRecords, violationsOf } from './soak/verdict.mjs';
import { scratch } from './support/scratch.mjs';

const CLIENTS = 16;
const BATCH_SIZES = [1, 1, 1, 2, 3, 4];
const STRAGGLER_MS = 1000; // a call whose gateway died waits out a lease, and its client moves on meanwhile

const wholeNumber = (least) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
};

const { calls, kills, seed, postgres } = program
  .name('npm run soak --')
  .description('Makes gated calls over three gateways while they are killed, and checks every effect.')
  .option('--calls <count>', 'gated calls to make', wholeNumber(1), 10_000)
  .option('--kills <count>', 'gateways to end with SIGKILL', wholeNumber(0), 200)
  .option('--seed <number>', 'chooses the decisions, the retries and the kills', wholeNumber(0), 1)
  .option('--postgres', 'use a throwaway PostgreSQL instead of SQLite')
  .parse()
  .opts();

/** A choice depends on its name alone, and so not on the order in which things happen. */
const choicesOf = (subject) => (name, below) =>
  createHash('sha256').update(`${seed}/${subject}/${name}`).digest().readUInt32BE() % below;

async function makeCalls(fleet, fail) {
  const plannedKills = Array.from({ length: kills }, (_, index) => {
    const random = choicesOf(`kill ${index}`);
    return { atCall: random('call', calls), slot: random('slot', GATEWAYS), afterMs: random('delay', 50) };
  });
  const batches = [];
  const followed = [];
  let made = 0;
  function nextBatch() {
    const random = choicesOf(`batch ${made}`);
    const caller = { [random('labelled', 2) ? 'mcp-session-id' : 'user-agent']: randomUUID() };
    const length = Math.min(BATCH_SIZES[random('size', BATCH_SIZES.length)], calls - made);
    return Array.from({ length }, () => {
      const n = made++;
      if (n > 0 && n % Math.ceil(calls / 10) === 0) console.error(`${n} calls, ${fleet.kills} kills`);
      return new Journey(fleet, n, choicesOf(`call ${n}`), caller);
    });
  }
  async function client() {
    while (made < calls) {
      const batch = nextBatch();
      batches.push(batch);
      const due = plannedKills.filter(({ atCall }) => batch.some(({ n }) => n === atCall));
      await Promise.all([begin(batch), ...due.map(({ slot, afterMs }) => fleet.kill(slot, afterMs))]);
      followed.push(follow(batch).catch(fail));
      await Promise.race([followed.at(-1), sleep(STRAGGLER_MS)]);
    }
  }
  await Promise.all(Array.from({ length: CLIENTS }, client));
  await Promise.all(followed);
  return batches;
}

async function soak(fleet, effectsFile, fail) {
  await fleet.ready();
  const startedAt = performance.now();
  const batches = await makeCalls(fleet, fail);
  const journeys = batches.flat();
  await fleet.ready();
  const spares = await withdrawSpares(fleet, journeys);
  const records = await readRecords(fleet);
  await fleet.stop();
  const notes = readFileSync(effectsFile, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const effects = notes.filter(({ event }) => event === 'effect');
  const ran = new Set(effects.map(({ n }) => n));
  const endings = journeys.map(
    ({ n, reply }) => `Ended ${endingOf(reply)}, ${ran.has(n) ? 'with' : 'without'} an effect`,
  );
  const violations = Object.entries({
    ...violationsOf(journeys, effects, records),
    ...orderViolationsOf(batches, notes, records),
  });
  const rows = [
    ['Store', postgres ? 'PostgreSQL' : 'SQLite'],
    ['Seed', seed],
    ['Seconds', Math.round((performance.now() - startedAt) / 1000)],
    ['Gated calls', journeys.length],
    ['Calls behind another of their caller', journeys.length - batches.length],
    ['Approved more than once', journeys.filter(({ approvedDigests }) => approvedDigests.size > 1).length],
    ['Kills', fleet.kills],
    ['Requests sent again after a failure', fleet.retries],
    ['Second requests after an unanswered repeat', spares],
    ['Adoptions', records.adoptions.length],
    ['Asked anew by sending the call again', journeys.filter(({ askedAnew }) => askedAnew).length],
    ['Effects', effects.length],
    ...[...new Set(endings)].sort().map((name) => [name, endings.filter((other) => other === name).length]),
    ...violations.map(([name, found]) => [name, [found.length, ...found.slice(0, 5)].join('  ')]),
  ];
  for (const [name, value] of rows) console.log(`${name.padEnd(44)}${value}`);
  assert(
    violations.every(([, found]) => found.length === 0),
    'A promise was broken: see the counts above.',
  );
}

async function throwawayPostgres() {
  const bin = locatePostgres();
  assert(bin, '--postgres needs PostgreSQL: sudo apt-get install postgresql');
  return startPostgres(bin);
}

let fail;
const failed = new Promise((_resolve, reject) => {
  fail = reject;
});
const limitSeconds = Math.ceil(300 + calls / 3 + kills * 5); // about twice what a busy machine needs
setTimeout(() => fail(new Error(`The soak did not end within ${limitSeconds} s.`)), limitSeconds * 1000);
for (const signal of ['SIGINT', 'SIGTERM'])
  process.on(signal, () => fail(new Error(`Stopped by ${signal}.`)));
failed.catch(() => undefined); // a signal may come before anything awaits it

const database = postgres ? await throwawayPostgres() : undefined;
let fleet;
try {
  if (database) {
    const { bin, url } = database.server;
    execFileSync(join(bin, 'psql'), ['-X', `${url}/postgres`, '-c', 'create database soak']);
  }
  const home = scratch({
    store: database && '${STORE}',
    apps: [{ use: resolve('bench/soak/app.mjs'), values: { effects: './effects' } }],
  });
  const effectsFile = join(home.dir, 'effects');
  writeFileSync(effectsFile, '');
  fleet = new Fleet({ env: { ...home.env, STORE: database && `${database.server.url}/soak` } }, fail);
  await Promise.race([soak(fleet, effectsFile, fail), failed]);
} catch (error) {
  console.error(`Seed ${seed}: ${error.message}`);
  process.exitCode = 1;
} finally {
  await fleet?.stop();
  await database?.remove();
}
process.exit();
