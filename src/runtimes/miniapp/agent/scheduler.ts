import { busy, requestCancelled } from '../errors.js';

const WAITERS_PER_SLOT = 4;

interface Waiter {
  sessionId: string;
  /** It goes ahead of its conversation's other waiters. */
  isUrgent: boolean;
  start(): void;
}

interface Admission extends Omit<Waiter, 'start'> {
  signal: AbortSignal;
  onQueued(position: number): void;
}

/** Runs up to `slots` turns at once, and at most one in each conversation. The others wait in order. */
export class Scheduler {
  readonly #running = new Set<string>();
  readonly #waiting: Waiter[] = [];

  constructor(private readonly slots: number) {}

  isBusy(sessionId: string): boolean {
    return this.#running.has(sessionId) || this.#waiting.some((waiter) => waiter.sessionId === sessionId);
  }

  async run<T>(admission: Admission, turn: () => Promise<T>): Promise<T> {
    if (admission.signal.aborted) throw requestCancelled();
    if (this.#hasRoomFor(admission.sessionId)) this.#running.add(admission.sessionId);
    else await this.#wait(admission);
    try {
      return await turn();
    } finally {
      this.#running.delete(admission.sessionId);
      this.#advance();
    }
  }

  #hasRoomFor(sessionId: string): boolean {
    return this.#running.size < this.slots && !this.#running.has(sessionId);
  }

  #wait({ sessionId, isUrgent, signal, onQueued }: Admission): Promise<void> {
    const waiting = this.#waiting;
    if (waiting.length >= WAITERS_PER_SLOT * this.slots)
      throw busy(
        'queue_full',
        `${waiting.length} calls wait for a turn already. Try again when one has ended.`,
      );
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        waiting.splice(waiting.indexOf(waiter), 1);
        signal.removeEventListener('abort', cancel);
      };
      const cancel = (): void => {
        leave();
        reject(requestCancelled());
      };
      const start = (): void => {
        leave();
        this.#running.add(sessionId);
        resolve();
      };
      const waiter = { sessionId, isUrgent, start };
      const overtaken = isUrgent
        ? waiting.findIndex((other) => other.sessionId === sessionId && !other.isUrgent)
        : -1;
      const followsItsOwn = this.isBusy(sessionId);
      waiting.splice(overtaken < 0 ? waiting.length : overtaken, 0, waiter);
      signal.addEventListener('abort', cancel);
      onQueued(
        waiting.filter((other) => !followsItsOwn || other.sessionId === sessionId).indexOf(waiter) + 1,
      );
    });
  }

  #advance(): void {
    for (const waiter of [...this.#waiting]) if (this.#hasRoomFor(waiter.sessionId)) waiter.start();
  }
}
