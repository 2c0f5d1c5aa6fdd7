import { type JsonObject, type JsonValue, MAX_MESSAGE_BYTES, messageOf } from '../../sdk/index.js';
import {
  budgetFull,
  busy,
  invalidArguments,
  MiniAppError,
  notActivated,
  outcomeUnknown,
  stopping,
  UNKNOWN,
} from './errors.js';
import { familyOf, type ToChild } from './protocol.js';

/** A reply to an agent must get through when the ordinary places are full, so it has places of its own. */
const PLACES = { ordinary: 16, reply: 16, observe: 4 };

export interface Incoming {
  params: JsonObject;
  /** Aborted when the app cancels the request, or stops. */
  signal: AbortSignal;
  emit(event: JsonValue): void;
}

export interface Method {
  budget?: keyof typeof PLACES;
  /** It does no work outside the gateway, so an app may use it in `start`. */
  beforeActivation?: boolean;
  /** Throws a `MiniAppError` to refuse. */
  answer(request: Incoming): Promise<unknown>;
}

/** What the gateway offers to one run of an app, by method name, such as `tool.call`. */
export interface Offer {
  methods: Record<string, Method>;
  close?(): Promise<void>;
}

/** Answers one run's requests, within its budgets. */
export class Broker {
  #phase: 'starting' | 'active' | 'stopping' = 'starting';
  readonly #methods: Map<string, Method>;
  readonly #inFlight = new Map<number, { budget: string; abort: AbortController; answered: Promise<void> }>();

  constructor(
    private readonly offers: Offer[],
    private readonly write: (line: string) => void,
  ) {
    this.#methods = new Map(offers.flatMap(({ methods }) => Object.entries(methods)));
  }

  activate(): void {
    if (this.#phase === 'starting') this.#phase = 'active';
  }

  accept(id: number, name: string, params: JsonObject): void {
    const method = this.#methods.get(name);
    const refusal = this.#refusal(id, name, method);
    if (refusal || !method) {
      this.#send({
        type: 'error',
        id,
        error: (refusal ?? invalidArguments('The manifest does not declare this.')).wire,
      });
      return;
    }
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
      ...this.offers.map((offer) => offer.close?.()),
    ]);
  }

  #refusal(id: number, name: string, method: Method | undefined): MiniAppError | undefined {
    if (!method) return undefined;
    if (this.#inFlight.has(id)) return invalidArguments('That request id is in use.');
    if (this.#phase === 'stopping') return stopping(familyOf(name));
    if (this.#phase === 'starting' && !method.beforeActivation) return notActivated(familyOf(name));
    const { budget = 'ordinary' } = method;
    const taken = [...this.#inFlight.values()].filter((request) => request.budget === budget).length;
    if (taken < PLACES[budget]) return undefined;
    return budget === 'observe'
      ? busy('observer_limit', `This app has ${taken} observers. End one first.`)
      : budgetFull(familyOf(name), PLACES[budget]);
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
        error instanceof MiniAppError ? error : outcomeUnknown(familyOf(name), messageOf(error));
      return JSON.stringify({ type: 'error', id, error: wire });
    }
  }

  #send(message: ToChild): void {
    this.write(JSON.stringify(message));
  }
}
