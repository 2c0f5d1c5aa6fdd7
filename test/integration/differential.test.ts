import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { approveBatch, deployment } from '../support/callers.js';
import { connectStdio, LINES } from '../support/clients.js';
import { official } from '../support/upstreams.js';

const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const RUNS = Number(process.env.DIFFERENTIAL_RUNS ?? 5);
const TOOLS = ['write_file', 'edit_file', 'move_file', 'read_text_file'];

// So few names and words that calls often collide, recur and fail.
const file = fc.constantFrom('a', 'a', 'a', 'b', 'b', 'c', 'missing/d');
const word = fc.constantFrom('on', 'off');
const call = fc.oneof(
  fc.record({ tool: fc.constant('write_file'), path: file, content: word }),
  fc.record({ tool: fc.constant('edit_file'), path: file, oldText: word, newText: word }),
  fc.record({ tool: fc.constant('move_file'), path: file, destination: file }),
  fc.record({ tool: fc.constant('read_text_file'), path: file }),
);

/** A call that equals the one before it, which still waits, is by design a repeat and not a call. */
const batch = fc
  .array(call, { maxLength: 8, size: 'max' })
  .map((calls) => calls.filter((one, index) => JSON.stringify(one) !== JSON.stringify(calls[index - 1])));

/**
 * Both callers ask for a batch. Nothing orders two callers' calls, so those on `shared` files are approved one
 * batch after the other. Otherwise each caller has a folder of its own, and all is approved together.
 */
const round = fc.record({ batches: fc.tuple(batch, batch), shared: fc.boolean() });

function argumentsOf({ tool, path, content, oldText, newText, destination }, folder) {
  if (tool === 'move_file') return { source: join(folder, path), destination: join(folder, destination) };
  const edits = tool === 'edit_file' ? [{ oldText, newText: `${newText}!` }] : undefined;
  return { path: join(folder, path), content, edits };
}

/** The server's answer is in `data`, and its complaint in `text`. Both name the root, which differs between the sides. */
const comparable = ({ status, text, data }, root) =>
  `${status} ${JSON.stringify(status === 'error' ? text : data).replaceAll(root, '')}`;

const filesIn = (root) =>
  Object.fromEntries(
    readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .map((path) => [relative(root, path), readFileSync(path, 'utf8')]),
  );

test(
  'two callers get the same results and files through the gate as directly',
  async () => {
    const { box, server, servers, window, statusOf } = await deployment();
    const agents = await Promise.all(LINES.map((line) => window(line)));
    const direct = await connectStdio(official('filesystem', box.folder('direct')), { line: '1.x' });
    const reached = new Set();
    let runs = 0;

    /** A person approves all that is listed, and again whatever comes back after a failure. */
    async function approveUntilDone(ids) {
      for (const id of ids) {
        while (!['completed', 'failed'].includes(await statusOf(id))) {
          const listed = (await server.waiting()).filter((request) => ids.includes(request.id));
          if (listed.some(({ waitsAgain }) => waitsAgain)) reached.add('waited again');
          await approveBatch(servers, listed);
          await sleep(5);
        }
      }
    }

    async function directly(batches, folders, root) {
      const results = [];
      for (const [caller, calls] of batches.entries()) {
        for (const one of calls) {
          const { isError, content, structuredContent } = await direct.tool(
            one.tool,
            argumentsOf(one, join(root, folders[caller])),
          );
          const status = isError ? 'error' : 'success';
          reached.add(`${one.tool} ${status}`);
          results.push(comparable({ status, text: content[0].text, data: structuredContent }, root));
        }
      }
      return results;
    }

    async function throughGate(batches, folders, root) {
      const asked = await Promise.all(
        agents.map(async (agent, caller) => {
          const ids = [];
          for (const one of batches[caller])
            ids.push(await agent.ask('files', one.tool, argumentsOf(one, join(root, folders[caller]))));
          return ids;
        }),
      );
      for (const ids of folders[0] === folders[1] ? asked : [asked.flat()]) await approveUntilDone(ids);
      const replies = await Promise.all(
        asked.flatMap((ids, caller) => ids.map((id) => agents[caller].wait('files', id))),
      );
      return replies.map((reply) => comparable(reply, root));
    }

    const property = fc.asyncProperty(fc.array(round, { minLength: 1, maxLength: 3 }), async (rounds) => {
      const roots = ['direct', 'root'].map((side) => `${side}/${runs}`);
      runs++;
      for (const root of roots)
        for (const folder of ['left', 'right']) box.write(`${root}/${folder}/a`, 'on off');
      const [directRoot, gatedRoot] = roots.map(box.path);
      for (const { batches, shared } of rounds) {
        const folders = ['left', shared ? 'left' : 'right'];
        const expected = await directly(batches, folders, directRoot);
        expect(await throughGate(batches, folders, gatedRoot)).toEqual(expected);
        expect(filesIn(gatedRoot)).toEqual(filesIn(directRoot));
      }
    });
    // A failed run may leave requests behind, which would mislead the runs that shrink it.
    await fc.assert(property, {
      seed: SEED,
      numRuns: RUNS,
      unbiased: true,
      endOnFailure: true,
      includeErrorInReport: true,
    });
    const wanted = ['waited again', ...TOOLS.flatMap((tool) => [`${tool} success`, `${tool} error`])];
    expect(wanted.filter((name) => !reached.has(name))).toEqual([]);
  },
  RUNS * 10_000 + 60_000,
);
