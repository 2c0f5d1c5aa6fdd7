import { once } from 'node:events';
import { request } from 'node:http';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nearCall } from '../support/near-calls.js';
import { MODERN_HEADERS, MODERN_META, post, toolCall } from '../support/raw.js';
import { fixture, sandbox } from '../support/sandbox.js';
import { POST_HEADERS } from '../support/wire.js';

const RUNS = Number(process.env.FUZZ_RUNS ?? 500);
const SEED = Number(process.env.FUZZ_SEED ?? 1);
const HANG_MS = 20_000;

async function send(url, { path, headers, body }) {
  const given = Object.entries({ ...POST_HEADERS, ...headers }).filter(([, value]) => value !== undefined);
  const sent = request(url + path, {
    method: 'POST',
    headers: Object.fromEntries(given),
    signal: AbortSignal.timeout(HANG_MS),
  });
  const [response] = await once(sent.end(Buffer.from(body, 'latin1')), 'response');
  const text = Buffer.concat(await response.toArray()).toString();
  const json = /^data: ([^\n]*)/m.exec(text)?.[1] ?? text;
  return {
    // The SDK's handler streams every answer, so only ours has a length.
    fast: response.statusCode === 200 && 'content-length' in response.headers,
    answer: { status: response.statusCode, message: json && JSON.parse(json) },
  };
}

/** The fast path takes no parameter that it does not know, and the SDK ignores one. */
const throughSdk = (call) => ({
  ...call,
  body: call.body.replace(/"params"\s*:\s*\{/, '$&"unheardOf":true,'),
});

const withMeta = (meta, modern) => ({
  modern,
  path: '/apps/probe/mcp',
  headers: modern ? MODERN_HEADERS : {},
  body: JSON.stringify(toolCall({ id: 'echo' }, 1, { ...(modern && MODERN_META), ...meta })),
});

/** Inputs on which the two paths have differed. */
const FINDINGS = [withMeta({ 'io.modelcontextprotocol/related-task': 1 }, false)];

test("near a valid call, nothing crashes, hangs or pollutes, and the fast path's answer is the SDK's", {
  timeout: 60_000 + RUNS * 50,
}, async () => {
  const { url, child, output } = await sandbox({ apps: [fixture('probe.ts')] }).serve();
  const prototypes = async () =>
    JSON.parse(
      (await post(`${url}/apps/probe/mcp`, toolCall({ id: 'prototypes' }))).body.result.structuredContent
        .text,
    );
  const before = await prototypes();
  const taken = { 'older, fast': 0, 'older, SDK': 0, 'modern, fast': 0, 'modern, SDK': 0 };

  await fc.assert(
    fc.asyncProperty(nearCall, async (call) => {
      const { fast, answer } = await send(url, call);
      expect(answer.status).toBeLessThan(500);
      if (answer.status !== 400 || !/valid JSON in|Nesting/.test(answer.message.error.message))
        taken[`${call.modern ? 'modern' : 'older'}, ${fast ? 'fast' : 'SDK'}`]++;
      if (fast) expect(await send(url, throughSdk(call))).toEqual({ fast: false, answer });
    }),
    { numRuns: RUNS, seed: SEED, examples: FINDINGS.map((call) => [call]) },
  );

  if (process.env.FUZZ_RUNS) console.log(taken);
  for (const [path, count] of Object.entries(taken)) expect(count / RUNS, path).toBeGreaterThan(0.1);
  expect(await prototypes()).toEqual(before);
  expect(child.exitCode).toBeNull();
  expect(output.stderr).toBe('');
});
