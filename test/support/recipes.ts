import { readFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { APPROVER_TOKEN } from './sandbox.js';

/** The text of the rules under a heading of docs/rules.md. */
export function recipe(heading) {
  const section = readFileSync('docs/rules.md', 'utf8').split(`### ${heading}\n`)[1];
  return /```jsonc\n"rules": (.*?)\n```/s.exec(section)[1];
}

/**
 * A person with the console open, who approves whatever is asked. `choose` picks how to remember it.
 * Gives the list to which each request is added.
 */
export async function personAtConsole(box, choose = () => undefined) {
  const server = await box.serve();
  const closing = new AbortController();
  const events = await fetch(`${server.url}/api/events`, {
    headers: { authorization: `Bearer ${APPROVER_TOKEN}` },
    signal: closing.signal,
  });
  const asked = [];
  const watching = (async () => {
    for await (const _ of events.body) {
      for (const request of await server.waiting()) {
        asked.push(request);
        await server.approve(request.id, { remember: choose(request) });
      }
    }
  })().catch((error) => {
    if (!closing.signal.aborted) throw error;
  });
  onTestFinished(() => {
    closing.abort();
    return watching;
  });
  return asked;
}
