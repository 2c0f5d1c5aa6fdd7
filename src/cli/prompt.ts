import { createInterface, type Interface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { AppContractError } from '../sdk/index.js';
import { isTerminal, writeOut } from './stdout.js';

const SETTLE_MS = 50;

/** Asks the person at the terminal. Only a line that is entered after a question answers it. */
export class Prompt {
  readonly #lines: Interface;
  #onLine?: (line: string | undefined) => void;
  #ended = false;

  constructor(purpose: string, stop?: AbortSignal) {
    if (!isTerminal())
      throw new AppContractError('APPROVAL_REQUIRED', `${purpose} needs a person at a terminal (a TTY).`);
    this.#lines = createInterface({ input: process.stdin, terminal: false, signal: stop })
      .on('line', (line) => this.#onLine?.(line.trim()))
      .on('close', () => {
        this.#ended = true;
        this.#onLine?.(undefined);
      });
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** Returns `undefined` once the input has ended. */
  async ask(question: string): Promise<string | undefined> {
    await sleep(SETTLE_MS); // lets lines that were typed ahead arrive, and be dropped
    if (this.#ended) return undefined;
    const answer = new Promise<string | undefined>((resolve) => {
      this.#onLine = resolve;
    });
    await writeOut(question);
    return answer.finally(() => {
      this.#onLine = undefined;
    });
  }

  close(): void {
    this.#lines.close();
  }
}

export const isYes = (answer = ''): boolean => /^y(?:es)?$/i.test(answer);

/** Asks a single question. Returns `undefined` if there is no terminal. */
export async function askOnce(question: string): Promise<string | undefined> {
  if (!isTerminal()) return undefined;
  const prompt = new Prompt('A question');
  return prompt.ask(question).finally(() => prompt.close());
}
