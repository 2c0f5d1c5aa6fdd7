import type { MiniAppAgentRunResult } from '../../../sdk/index.js';
import { busy, requestCancelled } from '../errors.js';
import { sessionNotFound } from './agent-errors.js';
import { Conversation, type ConversationDependencies, type Dispatch } from './conversation.js';
import type { AnswerInput, ReplyInput, RunInput } from './inputs.js';
import { decide } from './permissions.js';
import { Scheduler } from './scheduler.js';
import { interrupted, newSessionId, type SessionRecord } from './session-store.js';
import type { StartRate } from './start-rate.js';
import type { TurnCaller } from './turn.js';

interface RunsOptions extends ConversationDependencies {
  appId: string;
  concurrency: number;
  rate: StartRate;
  /** Throws unless the app may run turns. */
  checkGrant(): Promise<void>;
}

/** The app's own conversations, and the calls that give them work. */
export class Runs {
  readonly #scheduler: Scheduler;
  readonly #conversations = new Map<string, Conversation>();

  constructor(private readonly options: RunsOptions) {
    this.#scheduler = new Scheduler(options.concurrency);
  }

  /** A stored record of this app's, as it stands now. */
  current(record: SessionRecord): SessionRecord {
    return this.#conversations.get(record.sessionId)?.record ?? interrupted(record);
  }

  /** Checks that the conversation is this app's, and loads it for `run` and `answer`. */
  async recall(sessionId: string): Promise<Conversation> {
    const record = this.#conversations.get(sessionId)?.record ?? (await this.options.records.read(sessionId));
    if (!record) throw sessionNotFound();
    const conversation =
      this.#conversations.get(sessionId) ?? new Conversation(interrupted(record), this.options);
    this.#conversations.set(sessionId, conversation);
    return conversation;
  }

  begin(agent: string | undefined): Conversation {
    const { name, program, isDefaultWorkspace } = this.options.pool.entry(agent);
    const now = Date.now();
    const record: SessionRecord = {
      sessionId: newSessionId(this.options.appId),
      agent: name,
      status: 'idle',
      workspaceDir: program.cwd,
      isDefaultWorkspace,
      createdAtMs: now,
      updatedAtMs: now,
    };
    return new Conversation(record, this.options);
  }

  async create(agent: string | undefined, signal: AbortSignal): Promise<{ sessionId: string }> {
    const conversation = this.begin(agent);
    await conversation.create(signal);
    this.#conversations.set(conversation.id, conversation);
    return { sessionId: conversation.id };
  }

  async run(conversation: Conversation, input: RunInput, caller: TurnCaller): Promise<MiniAppAgentRunResult> {
    if (!input.whenBusy) this.#assertIdle(conversation);
    const isUrgent = input.whenBusy === 'steer';
    // A running turn cannot change its model, so text that names one runs as the next turn.
    const steered = isUrgent && !input.model && (await conversation.steer(input.text, caller));
    return (
      steered || this.#schedule(conversation, caller, isUrgent, () => conversation.prepareRun(input, caller))
    );
  }

  async answer(
    conversation: Conversation,
    input: AnswerInput,
    caller: TurnCaller,
  ): Promise<MiniAppAgentRunResult> {
    this.#assertIdle(conversation);
    conversation.responseTo(input); // a faulty answer is refused before it waits or counts
    return this.#schedule(conversation, caller, false, () => conversation.prepareAnswer(input, caller));
  }

  /** False if no such request waits. */
  reply({ sessionId, requestId, decision }: ReplyInput): boolean {
    const ask = this.#conversations.get(sessionId)?.waitingPermission(requestId);
    if (ask) decide(ask, decision);
    return ask !== undefined;
  }

  #assertIdle({ id }: Conversation): void {
    if (this.#scheduler.isBusy(id))
      throw busy('session_busy', 'That conversation is in a turn. Wait for its end, or run with whenBusy.');
  }

  #schedule(
    conversation: Conversation,
    caller: TurnCaller,
    isUrgent: boolean,
    prepare: () => Promise<Dispatch>,
  ): Promise<MiniAppAgentRunResult> {
    const { id: sessionId } = conversation;
    const { signal, emit } = caller;
    const onQueued = (position: number): void =>
      emit({ type: 'run.queued', position, ...(this.#conversations.has(sessionId) && { sessionId }) });
    return this.#scheduler.run({ sessionId, isUrgent, signal, onQueued }, async () => {
      await this.options.checkGrant(); // it may have been switched off while this call waited
      await this.options.rate.take();
      const dispatch = await prepare();
      await this.options.checkGrant(); // or while the agent started
      if (signal.aborted) throw requestCancelled();
      this.#conversations.set(sessionId, conversation);
      return dispatch();
    });
  }
}
