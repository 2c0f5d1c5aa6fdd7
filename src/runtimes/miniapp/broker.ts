import { type JsonObject, type JsonValue, MAX_MESSAGE_BYTES, messageOf } from '../../sdk/index.js';
import {
  apiOutcomeUnknown,
  busy,
  codeFor,
  invalidArguments,
  MiniAppError,
  RETRYABLE,
  stopping,
  UNKNOWN,
} from './errors.js';
import { familyOf, type ToChild } from './protocol.js';

/** How many requests may be in flight. Replies to an agent are counted apart, so that they always get through. */
const BUDGETS = { ordinary: 16, reply: 16, observe: 4 };

export interface Incoming {
  params: JsonObject;
  /** Aborted when the app cancels the request, or stops. */
  signal: AbortSignal;
  emit(event: JsonValue): void;
}

export interface Method {
  budget?: keyof typeof BUDGETS;
  /** It does no work outside the gateway, so an app may use it in `start`. */
  beforeActivation?: boolean;
  /** Throws a `MiniAppError` to refuse. */
  answer(request: Incoming): Promise<unknown>;
}

/** Methods that the gateway serves to one run of an app, by name, such as `tool.call`. */
export interface MethodGroup {
  methods: Record<string, Method>;
  close?(): Promise<void>;
}

/** Answers one run's requests, within its budgets. */
export class Broker {
  #phase: 'starting' | 'active' | 'stopping' = 'starting';
  readonly #methods: Map<string, Method>;
  readonly #inFlight = new Map<number, { budget: string; abort: AbortController; answered: Promise<void> }>();

  constructor(
    private readonly methodGroups: MethodGroup[],
    private readonly write: (line: string) => void,
  ) {
    this.#methods = new Map(methodGroups.flatMap(({ methods }) => Object.entries(methods)));
  }

  activate(): void {
    if (this.#phase === 'starting') this.#phase = 'active';
  }

  accept(id: number, name: string, params: JsonObject): void {
    const method = this.#methods.get(name);
    const refusal = method
      ? this.#refusal(id, name, method)
      : invalidArguments('The manifest does not declare this.');
    if (refusal) this.#send({ type: 'error', id, error: refusal.wire });
    if (refusal || !method) return;
    const abort = new AbortController();
    const request = {
      params,
      signal: abort.signal,
      emit: (event: JsonValue) => this.#send({ type: 'event', id, event }),
    };
    const answered = this.#answer(id, name, method, request).then((line) => {
      this.#inFlight.delete(id);
      this.write(line);
    });
    this.#inFlight.set(id, { budget: method.budget ?? 'ordinary', abort, answered });
  }

  cancel(id: number): void {
    this.#inFlight.get(id)?.abort.abort();
  }

  /** Withdraws all that the app had asked for. */
  async close(): Promise<void> {
    if (this.#phase === 'stopping') return;
    this.#phase = 'stopping';
    const requests = [...this.#inFlight.values()];
    for (const { abort } of requests) abort.abort();
    await Promise.all([
      ...requests.map(({ answered }) => answered),
      ...this.methodGroups.map((group) => group.close?.()),
    ]);
  }

  #refusal(
    id: number,
    name: string,
    { budget = 'ordinary', beforeActivation }: Method,
  ): MiniAppError | undefined {
    if (this.#inFlight.has(id)) return invalidArguments('That request id is in use.');
    const unavailable = codeFor(familyOf(name), 'UNAVAILABLE');
    if (this.#phase === 'stopping') return stopping(familyOf(name));
    if (this.#phase === 'starting' && !beforeActivation) {
      const message = 'The app is still starting. Make this call from a request handler, not from start().';
      return new MiniAppError(unavailable, message);
    }
    const taken = [...this.#inFlight.values()].filter((request) => request.budget === budget).length;
    if (taken < BUDGETS[budget]) return undefined;
    if (budget === 'observe')
      return busy('observer_limit', `This app has ${taken} observers. End one first.`);
    const message = `${taken} requests of this kind are in flight. Try again when one has ended.`;
    return new MiniAppError(unavailable, message, RETRYABLE);
  }

  async #answer(id: number, name: string, method: Method, request: Incoming): Promise<string> {
    try {
      const line = JSON.stringify({ type: 'result', id, value: await method.answer(request) });
      if (Buffer.byteLength(line) <= MAX_MESSAGE_BYTES) return line;
      throw new MiniAppError(
        'TOOL_RESULT_TOO_LARGE',
        'The result is over the limit of 8 MiB. Ask for less at a time.',
        UNKNOWN,
      );
    } catch (error) {
      const { wire } =
        error instanceof MiniAppError ? error : apiOutcomeUnknown(familyOf(name), messageOf(error));
      return JSON.stringify({ type: 'error', id, error: wire });
    }
  }

  #send(message: ToChild): void {
    this.write(JSON.stringify(message));
  }
}
