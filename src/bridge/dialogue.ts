import type { Answer, Question } from '../host/app.js';
import type { CallOptions } from '../host/call-request.js';
import { type AskAbout, ifShowable, type ToolRequest, type Work } from './caller.js';
import type { ToolResult } from './results.js';

export interface Asked {
  question: Question;
  taskId?: string;
  answer(answer: Answer): void;
}

/** One call, across the requests that its questions split it into. */
export class Dialogue {
  readonly #gone = new AbortController();
  readonly #result: Promise<ToolResult>;
  readonly #asked: Asked[] = [];
  readonly #onSent: (() => void)[] = [];
  #request: ToolRequest;
  #onAsked?: (asked: undefined) => void;
  #over = false;

  constructor(work: Work, request: ToolRequest) {
    this.#request = request;
    const onProgress: CallOptions['onProgress'] = (progress) => this.#request.onProgress?.(progress);
    this.#result = work({
      client: request.client,
      traceparent: request.traceparent,
      signal: this.#gone.signal,
      onProgress,
      // The result goes out on whichever request comes last.
      whenSent: request.whenSent && ((onSent) => this.#onSent.push(onSent)),
      ask: ifShowable(request.modes, this.#ask),
      modes: request.modes,
      parks: true,
    });
  }

  /** Runs until the call ends, or has a question. */
  async proceed(request: ToolRequest): Promise<ToolResult | Asked> {
    this.#request = request;
    request.signal?.addEventListener('abort', this.abandon);
    try {
      const asked = new Promise<undefined>((resolve) => {
        this.#onAsked = resolve;
      });
      const result = this.#asked.length > 0 ? undefined : await Promise.race([this.#result, asked]);
      if (!result) return this.#asked.shift() as Asked;
      this.#decline();
      const { whenSent = (onSent) => onSent() } = request;
      for (const onSent of this.#onSent) whenSent(onSent);
      return result;
    } finally {
      request.signal?.removeEventListener('abort', this.abandon);
      this.#request = {};
    }
  }

  readonly abandon = (): void => {
    this.#gone.abort();
    this.#decline();
  };

  #decline(): void {
    this.#over = true;
    for (const { answer } of this.#asked.splice(0)) answer({ action: 'decline' });
  }

  readonly #ask: AskAbout = (question, _withdrawn, taskId) =>
    new Promise((answer) => {
      if (this.#over) return answer({ action: 'decline' });
      this.#asked.push({ question, taskId, answer });
      this.#onAsked?.(undefined);
    });
}
