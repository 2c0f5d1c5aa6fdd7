import type {
  CreateElicitationRequest,
  CreateElicitationResponse,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
} from '@agentclientprotocol/sdk';
import { withTimeout } from '../../../platform/index.js';
import { PendingRequest } from './pending-request.js';

const CONFIRM_CANCEL_MS = 5000;
const MAX_BACKLOG = 100_000; // it builds up only while a question waits for its answer
const PERMISSION_WITHDRAWN: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };
const QUESTION_WITHDRAWN: CreateElicitationResponse = { action: 'cancel' };

export type PromptEnd =
  { kind: 'stopped'; reason: string } | { kind: 'failed'; message: string } | { kind: 'lost'; cause: string };

export type PendingPermission = PendingRequest<RequestPermissionRequest, RequestPermissionResponse>;
export type PendingElicitation = PendingRequest<CreateElicitationRequest, CreateElicitationResponse>;

type Step =
  | { kind: 'update'; update: SessionUpdate }
  | { kind: 'permission'; ask: PendingPermission }
  | { kind: 'question'; ask: PendingElicitation }
  | PromptEnd;

/** What the agent has said of a tool call so far. */
export interface OpenTool {
  name: string;
  title?: string;
  rawInput?: unknown;
}

interface Controls {
  cancel(): void;
  kill(): Promise<void>;
}

/** One ACP prompt in flight, read step by step. It spans several turns of the Mini App API when it asks questions. */
export class Prompt {
  /** The tool calls that have started and not finished, by id. */
  readonly openTools = new Map<string, OpenTool>();
  readonly #backlog: Step[] = [];
  readonly #over = new AbortController();
  #cancelled?: Promise<void>;
  #wasKilled = false;
  #wake?: () => void;

  constructor(
    readonly ended: Promise<PromptEnd>,
    private readonly controls: Controls,
  ) {
    ended.then((end) => {
      this.#over.abort();
      this.#push(
        this.#wasKilled
          ? { kind: 'lost', cause: 'The agent did not confirm the cancellation, and was stopped.' }
          : end,
      );
    });
  }

  get isCancelled(): boolean {
    return this.#cancelled !== undefined;
  }

  get isOver(): boolean {
    return this.#over.signal.aborted;
  }

  update(update: SessionUpdate): void {
    if (this.#backlog.length < MAX_BACKLOG) this.#push({ kind: 'update', update });
  }

  askPermission(
    request: RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    const signal = AbortSignal.any([withdrawn, this.#over.signal]);
    const ask = new PendingRequest(request, PERMISSION_WITHDRAWN, signal);
    this.#push({ kind: 'permission', ask });
    return ask.response;
  }

  askQuestion(request: CreateElicitationRequest, withdrawn: AbortSignal): Promise<CreateElicitationResponse> {
    const signal = AbortSignal.any([withdrawn, this.#over.signal]);
    const ask = new PendingRequest(request, QUESTION_WITHDRAWN, signal);
    this.#push({ kind: 'question', ask });
    return ask.response;
  }

  async next(): Promise<Step> {
    for (;;) {
      const step = this.#backlog.shift();
      if (step) return step;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  /** Resolves once the prompt has ended. An agent that ignores the cancellation is killed, because it has a shell. */
  cancel(): Promise<void> {
    this.#cancelled ??= this.#cancel();
    return this.#cancelled;
  }

  async #cancel(): Promise<void> {
    if (this.isOver) return;
    this.controls.cancel();
    this.#over.abort();
    if (await withTimeout(CONFIRM_CANCEL_MS, this.ended)) return;
    this.#wasKilled = true;
    await this.controls.kill();
    await this.ended;
  }

  #push(step: Step): void {
    this.#backlog.push(step);
    this.#wake?.();
  }
}
