import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Answer, Ask, Question } from '../host/app.js';
import type { CallOptions } from '../host/call-request.js';
import type { Handover } from '../host/handover.js';
import { AppContractError } from '../sdk/errors.js';
import { isRecord } from '../sdk/json.js';
import type { AppEndpoint } from './endpoint.js';
import type { Relay, Resume } from './relay.js';
import type { ToolResult } from './results.js';

// In 2026-07-28 a server asks by ending the request with `input_required`, and the client sends the request again
// with the answer. The call itself must not start again, so it is parked here in between.

export const PATIENCE_MS = 10 * 60_000;
const KEY = 'question';

export type Mode = 'form' | 'url';

/** What a transport knows of the request that a tool answers. */
export interface ToolRequest
  extends Pick<CallOptions, 'client' | 'signal' | 'onProgress' | 'traceparent' | 'whenSent'> {
  /** The kinds of question that the client says it can show. */
  modes?: readonly Mode[];
  /** Puts a question to an older client, within the request. */
  push?: Ask;
  /** Set when the client comes back with the answer to a question. */
  resumed?: { state: string; responses?: Record<string, unknown> };
}

export type InputRequired = {
  resultType: 'input_required';
  inputRequests: Record<string, { method: 'elicitation/create'; params: Question }>;
  requestState: string;
};

export type Step = ToolResult | InputRequired;

/** Given where other processes serve the same clients. It is not called before the first question or answer. */
export type OpenHandover = () => Promise<Handover>;

/** `taskId` names the call that the question is about, whether or not that is stored. */
export type AskAbout = (question: Question, withdrawn?: AbortSignal, taskId?: string) => Promise<Answer>;

export interface Caller extends CallOptions {
  ask?: AskAbout;
  modes?: readonly Mode[];
  /** A question ends the client's request, and the answer comes with a new one. */
  parks?: boolean;
}

export type Work = (caller: Caller) => Promise<ToolResult>;

const answerShape = z.object({
  action: z.enum(['accept', 'decline', 'cancel']),
  content: z.record(z.string(), z.json()).optional(),
});

export function modesOf(clientCapabilities: unknown): Mode[] {
  const declared = isRecord(clientCapabilities) && clientCapabilities.elicitation;
  if (!isRecord(declared)) return [];
  // An empty object is from before there were two modes.
  return declared.url ? (declared.form ? ['form', 'url'] : ['url']) : ['form'];
}

function ifShowable(modes: readonly Mode[] | undefined, ask: AskAbout): AskAbout {
  return async (question, withdrawn, taskId) => {
    const mode = question.mode === 'url' ? 'url' : 'form';
    if (!modes?.includes(mode)) return { action: 'decline' };
    // Codex wants an id on a URL question, whichever protocol it speaks.
    return ask(
      { ...(mode === 'url' && { elicitationId: randomUUID() }), ...question, mode },
      withdrawn,
      taskId,
    );
  };
}

interface Asked {
  question: Question;
  taskId?: string;
  answer(answer: Answer): void;
}

/** One call, across the requests that its questions split it into. */
class Dialogue {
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

/** The calls of one MCP server that wait for their client's answer. */
export class Questions {
  readonly #parked = new Map<string, { dialogue: Dialogue; asked: Asked; timer: NodeJS.Timeout }>();
  readonly #openHandover?: OpenHandover;
  #relay?: Relay;

  constructor(openHandover?: OpenHandover) {
    this.#openHandover = openHandover;
  }

  async during(app: AppEndpoint, request: ToolRequest, work: Work): Promise<Step> {
    const { modes, resumed, push, ...caller } = request;
    if (!resumed && !modes?.length) return work(caller);
    if (push) return work({ ...caller, modes, ask: ifShowable(modes, push) });
    if (!resumed) return this.#proceed(new Dialogue(work, request), request);
    const { state, responses } = resumed;
    const answer = answerShape.safeParse(responses?.[KEY]).data ?? { action: 'cancel' };
    const step = await (this.#resume(state, answer, request) ??
      (await this.#openRelay())?.forward(state, answer, app, request));
    if (step) return step;
    const message =
      'The question that this answers is no longer open. The call was not started again; find it with gatehouse.tasks.';
    throw new AppContractError('EXPIRED', message, { disposition: 'unknown_after_dispatch' });
  }

  async #proceed(dialogue: Dialogue, request: ToolRequest): Promise<Step> {
    const step = await dialogue.proceed(request);
    return 'question' in step ? this.#park(dialogue, step) : step;
  }

  async #park(dialogue: Dialogue, asked: Asked): Promise<InputRequired> {
    const relay = await this.#openRelay();
    const requestState = relay?.newState(asked.taskId) ?? randomUUID();
    const giveUp = (): void => this.#unpark(requestState, { action: 'cancel' })?.abandon();
    this.#parked.set(requestState, { dialogue, asked, timer: setTimeout(giveUp, PATIENCE_MS).unref() });
    relay?.listen(true);
    return {
      resultType: 'input_required',
      inputRequests: { [KEY]: { method: 'elicitation/create', params: asked.question } },
      requestState,
    };
  }

  /** A state is good once, and continues only the call that it came from, whatever arguments come with it. */
  readonly #resume: Resume = (state, answer, request) => {
    const dialogue = this.#unpark(state, answer);
    return dialogue && this.#proceed(dialogue, request);
  };

  #unpark(state: string, answer: Answer): Dialogue | undefined {
    const parked = this.#parked.get(state);
    if (!parked) return undefined;
    this.#parked.delete(state);
    this.#relay?.listen(this.#parked.size > 0);
    clearTimeout(parked.timer);
    parked.asked.answer(answer);
    return parked.dialogue;
  }

  async #openRelay(): Promise<Relay | undefined> {
    if (this.#relay || !this.#openHandover) return this.#relay;
    const [{ Relay }, handover] = await Promise.all([import('./relay.js'), this.#openHandover()]);
    this.#relay ??= new Relay(handover, this.#resume);
    return this.#relay;
  }
}
