import { withTimeout } from '../../../platform/index.js';
import type { MiniAppAgentObservedEvent } from '../../../sdk/index.js';
import type { Incoming } from '../broker.js';

const RECHECK_MS = 1000;

/** The observers of all Mini Apps in this process. */
export type Observers = Set<(event: MiniAppAgentObservedEvent) => void>;

interface Subscription {
  /** Absent for all conversations. */
  sessionId?: string;
  /** Throws to refuse the subscription. */
  admit(): Promise<unknown>;
  isAllowed(): Promise<boolean>;
}

/** Of all conversations, an observer gets only each turn's start, final reply and end. */
function outline(event: MiniAppAgentObservedEvent): MiniAppAgentObservedEvent[] {
  if (event.type === 'turn.started') return [event];
  if (event.type !== 'turn.finished') return [];
  const { sessionId, turnId, title, text } = event;
  return text ? [{ type: 'message.committed', sessionId, turnId, title, text }, event] : [event];
}

/** Passes events on until the app cancels or loses its grant. The grant is read before each batch. */
export async function observe(
  observers: Observers,
  { sessionId, admit, isAllowed }: Subscription,
  { signal, emit }: Incoming,
): Promise<void> {
  const backlog: MiniAppAgentObservedEvent[] = [];
  let wake = (): void => undefined;
  const collect = (event: MiniAppAgentObservedEvent): void => {
    if (!sessionId) backlog.push(...outline(event));
    else if (event.sessionId === sessionId) backlog.push(event);
    if (backlog.length > 0) wake();
  };
  // It listens from the start, so that it misses nothing of a run that the app sends right after.
  observers.add(collect);
  signal.addEventListener('abort', () => wake());
  try {
    await admit();
    while (!signal.aborted) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      if (backlog.length === 0) await withTimeout(RECHECK_MS, woken);
      const batch = backlog.splice(0);
      if (!(await isAllowed())) return;
      for (const event of batch) emit(event);
    }
  } finally {
    observers.delete(collect);
  }
}
