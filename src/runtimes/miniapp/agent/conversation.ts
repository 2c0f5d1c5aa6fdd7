import type { CreateElicitationResponse } from '@agentclientprotocol/sdk';
import {
  type MiniAppAgentInteraction,
  type MiniAppAgentObservedEvent,
  type MiniAppAgentProgress,
  type MiniAppAgentRunResult,
  type MiniAppAgentTurnEnding,
  messageOf,
} from '../../../sdk/index.js';
import { requestCancelled } from '../errors.js';
import { unlessCancelled } from '../unless-cancelled.js';
import { mayHaveRun, requestNotFound, unavailable } from './errors.js';
import type { AnswerInput, ModelInput, RunInput } from './inputs.js';
import { selectModel } from './models.js';
import type { AgentPool } from './pool.js';
import type { PermissionAsk, Prompt } from './prompt.js';
import { QUESTION_LIFE_MS, type Question } from './question.js';
import { HEARTBEAT_MS, type Records, type SessionRecord } from './records.js';
import { modelOf, type Seat, takeSeat } from './seat.js';
import { type Caller, Turn } from './turn.js';

const TITLE_UNITS = 80;

export interface Surroundings {
  pool: AgentPool;
  records: Records;
  publish(event: MiniAppAgentObservedEvent): void;
  log(message: string): void;
}

/** Hands the work to the agent. Until it is called, the agent has done nothing. */
export type Dispatch = () => Promise<MiniAppAgentRunResult>;

const titleOf = (text: string): string =>
  text.trim().replace(/\s+/g, ' ').slice(0, TITLE_UNITS).toWellFormed();

/** One of an app's conversations. The scheduler lets in one `run` or `answer` at a time. */
export class Conversation {
  readonly id: string;
  #record: SessionRecord;
  #seat?: Seat;
  #opening: Promise<unknown> = Promise.resolve();
  #turn?: Turn;
  #paused?: { question: Question; prompt: Prompt; seat: Seat };

  constructor(
    record: SessionRecord,
    private readonly surroundings: Surroundings,
  ) {
    this.id = record.sessionId;
    this.#record = record;
  }

  get record(): SessionRecord {
    return this.#record;
  }

  async create(signal: AbortSignal): Promise<void> {
    this.#record = { ...this.#record, model: modelOf(await this.#open(undefined, signal)) };
    await this.surroundings.records.save(this.#record);
  }

  /** New text withdraws a question that still waits. */
  async prepareRun({ text, model }: RunInput, caller: Caller): Promise<Dispatch> {
    if (model && this.#paused?.question.ask.isOpen) await this.#open(model, caller.signal); // a bad model withdraws nothing
    if (this.#paused) await unlessCancelled(caller.signal, this.#paused.prompt.cancel());
    this.#paused = undefined;
    const seat = await this.#open(model, caller.signal);
    return async () => {
      if (!seat.link.isOpen) throw unavailable(await seat.link.gone);
      this.#record = {
        ...this.#record,
        agentSessionId: seat.session.id,
        title: this.#record.title ?? titleOf(text),
      };
      return this.#follow(seat, caller, () => seat.link.prompt(seat.session.id, text));
    };
  }

  /** Throws unless that question waits and the answers fit it. */
  responseTo({ requestId, answers }: AnswerInput): CreateElicitationResponse {
    const question = this.#paused?.question;
    if (question?.ask.id !== requestId || !question.ask.isOpen) throw requestNotFound();
    return question.responseTo(answers);
  }

  async prepareAnswer(input: AnswerInput, caller: Caller): Promise<Dispatch> {
    if (input.model) await this.#open(input.model, caller.signal);
    return () => {
      const paused = this.#paused;
      if (!paused) throw requestNotFound();
      return this.#follow(paused.seat, caller, () => {
        paused.question.ask.settle(this.responseTo(input));
        this.#paused = undefined;
        return paused.prompt;
      });
    };
  }

  waitingPermission(requestId: string): PermissionAsk | undefined {
    return this.#turn?.waitingPermission(requestId);
  }

  /** Undefined if the running turn has not read the text. */
  async steer(text: string, { signal, emit }: Caller): Promise<MiniAppAgentRunResult | undefined> {
    if (signal.aborted) throw requestCancelled();
    if (!this.#turn || this.#turn.prompt.isOver || !this.#seat?.link.steers) return undefined;
    const ids = { sessionId: this.id, turnId: this.#turn.id };
    emit({ type: 'message.pending', ...ids });
    const tooLate = mayHaveRun('The agent has the text, which cannot be withdrawn.', this.id);
    const outcome = await unlessCancelled(
      signal,
      this.#seat.link.steer(this.#seat.session.id, text),
      tooLate,
    );
    if (outcome === 'unknown') throw mayHaveRun('The agent did not say whether it read the text.', this.id);
    if (outcome === 'unread') return undefined;
    emit({ type: 'message.steered', ...ids });
    return { ...ids, status: 'steered' };
  }

  /** One at a time, since a cancelled caller leaves its opening behind. */
  #open(model: ModelInput | undefined, signal: AbortSignal): Promise<Seat> {
    const opened = this.#opening.then(async () => {
      const link = await this.surroundings.pool.link(this.#record.agent);
      if (signal.aborted) throw requestCancelled();
      if (this.#seat?.link !== link) this.#seat = await takeSeat(link, this.#record, model);
      else if (model) await selectModel(link, this.#seat.session, model);
      return this.#seat;
    });
    this.#opening = opened.catch(() => undefined); // its own caller hears of it
    return unlessCancelled(signal, opened);
  }

  async #follow(
    seat: Seat,
    { signal, listens, emit }: Caller,
    handOver: () => Prompt,
  ): Promise<MiniAppAgentRunResult> {
    // Malformed options make this throw, which the caller reads as "safe to retry". So it comes first.
    const model = modelOf(seat);
    const prompt = handOver();
    const tell = (event: MiniAppAgentProgress | MiniAppAgentInteraction): void => emit({ ...event, ...ids });
    const publish = (event: MiniAppAgentProgress): void =>
      this.surroundings.publish({ ...event, ...ids, title: this.#record.title });
    const progress = (event: MiniAppAgentProgress): void => {
      tell(event);
      publish(event);
    };
    const turn = new Turn(prompt, { progress, interact: listens ? tell : undefined });
    const ids = { sessionId: this.id, turnId: turn.id };
    const cancel = (): Promise<void> => prompt.cancel();
    const heartbeat = setInterval(() => this.#remember({}), HEARTBEAT_MS);
    signal.addEventListener('abort', cancel);
    this.#turn = turn;
    await this.#remember({ status: 'running', error: undefined, model });
    progress({ type: 'turn.started', model });
    const outcome = await turn.follow();
    this.#turn = undefined;
    signal.removeEventListener('abort', cancel);
    clearInterval(heartbeat);

    if ('lost' in outcome) {
      const ending: MiniAppAgentTurnEnding = {
        status: 'error',
        error: { code: 'AGENT_OUTCOME_UNKNOWN', message: outcome.lost },
      };
      await this.#rememberEnding(seat, ending);
      publish({ type: 'turn.finished', ...ending });
      throw mayHaveRun(outcome.lost, this.id);
    }
    const { ending, question } = outcome;
    if (question) this.#pause(question, prompt, seat);
    this.surroundings.pool.succeeded(this.#record.agent);
    await this.#rememberEnding(seat, ending);
    progress({ type: 'turn.finished', ...ending });
    return { ...ids, model, ...ending, pendingQuestion: question?.pending };
  }

  #pause(question: Question, prompt: Prompt, seat: Seat): void {
    this.#paused = { question, prompt, seat };
    const expiry = setTimeout(() => prompt.cancel(), QUESTION_LIFE_MS).unref();
    question.ask.response.then(() => {
      clearTimeout(expiry);
      // The agent took its question back, and would work on with nobody to follow it.
      if (this.#paused?.question === question) prompt.cancel();
    });
  }

  #rememberEnding(seat: Seat, { status, text, error }: MiniAppAgentTurnEnding): Promise<void> {
    return this.#remember({
      status: status === 'finished' ? 'idle' : status,
      title: seat.session.title ? titleOf(seat.session.title) : this.#record.title,
      model: modelOf(seat),
      error: error && { message: error.message },
      lastAssistantText: text ?? this.#record.lastAssistantText,
    });
  }

  /** The agent is at work by now, so a failing store must not cost the caller its result. */
  #remember(change: Partial<SessionRecord>): Promise<void> {
    const { records, log } = this.surroundings;
    this.#record = { ...this.#record, ...change, updatedAtMs: Date.now() };
    return records
      .save(this.#record)
      .catch((error) => log(`The conversation ${this.id} could not be saved. ${messageOf(error)}`));
  }
}
