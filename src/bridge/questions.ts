import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Answer } from '../host/index.js';
import { AppContractError, isRecord, type JsonObject } from '../sdk/index.js';
import type { OpenMailbox } from './access.js';
import { type Asked, Dialogue } from './dialogue.js';
import type { AppEndpoint } from './endpoint.js';
import type { Relay, Resume } from './relay.js';
import { withChecksum, withoutChecksum } from './request-state.js';
import {
  type InputRequired,
  ifShowable,
  PATIENCE_MS,
  type Step,
  type ToolRequest,
  type Work,
} from './tool-request.js';

// In 2026-07-28 a server asks by ending the request with `input_required`, and the client sends the request again
// with the answer. The call itself must not start again, so it is parked here in between.

const KEY = 'question';

export const answerShape = z.object({
  action: z.enum(['accept', 'decline', 'cancel']),
  content: z.custom<JsonObject>(isRecord).optional(),
});

/** The calls of one MCP server that wait for their client's answer. */
export class Questions {
  readonly #parked = new Map<string, { dialogue: Dialogue; asked: Asked; timer: NodeJS.Timeout }>();
  #relay?: Relay;

  constructor(private readonly openMailbox?: OpenMailbox) {}

  async during(app: AppEndpoint, request: ToolRequest, work: Work): Promise<Step> {
    const { modes, resumed, push, ...call } = request;
    if (!resumed && !modes?.length) return work(call);
    if (push) return work({ ...call, modes, ask: ifShowable(modes, push) });
    if (!resumed) return this.#proceed(new Dialogue(work, request), request);
    const state = withoutChecksum(resumed.state);
    const answer = answerShape.safeParse(resumed.responses?.[KEY]).data ?? { action: 'cancel' };
    const step = await (this.#resume(state, answer, request) ??
      (await this.#openRelay())?.forward(state, answer, app, request));
    if (step) return step;
    const message =
      'The question that this answers is no longer open. The call was not started again; find it with gatehouse.tasks.';
    throw new AppContractError('EXPIRED', message, { disposition: 'unknown_after_dispatch' });
  }

  async #proceed(dialogue: Dialogue, request: Partial<ToolRequest>): Promise<Step> {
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
      requestState: withChecksum(requestState),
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
    if (this.#relay || !this.openMailbox) return this.#relay;
    const { Relay } = await import('./relay.js');
    this.#relay ??= new Relay(this.openMailbox(), this.#resume);
    return this.#relay;
  }
}
