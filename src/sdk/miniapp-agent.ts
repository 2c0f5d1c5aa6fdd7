// A Mini App's `context.agent`. Types only.

/** `providerId` is the name of an agent in the config. */
export type MiniAppAgentModelSelection = {
  providerId: string;
  modelId: string;
  thinking?: { effort: string };
};

export type MiniAppAgentModels = {
  models: {
    providerId: string;
    modelId: string;
    displayName: string;
    thinking?: { efforts: string[]; default: string };
  }[];
  default: MiniAppAgentModelSelection;
};

export type MiniAppAgentQuestionStep = {
  id: string;
  header?: string;
  question: string;
  selectionMode: 'single' | 'multiple';
  options: { id: string; label: string; description?: string }[];
  /** It has no options, and is answered in `otherText`. */
  allowOther: boolean;
};

export type MiniAppAgentQuestionnaire = {
  schemaVersion: 2;
  id: string;
  title: string;
  steps: MiniAppAgentQuestionStep[];
  expiresAt: number;
};

export type MiniAppAgentPendingQuestion = {
  requestId: string;
  mode: 'questionnaire';
  request: MiniAppAgentQuestionnaire;
};

export type MiniAppAgentQuestionAnswer = {
  stepId: string;
  selectedOptionIds: readonly string[];
  selectedOther: boolean;
  otherText?: string;
  skipped?: boolean;
};

export type MiniAppAgentTurnEnding = {
  status: 'finished' | 'error' | 'aborted';
  /** The last message of a turn that finished. */
  text?: string;
  error?: { code: string; message: string };
};

export type MiniAppAgentRunResult = Omit<MiniAppAgentTurnEnding, 'status'> & {
  sessionId: string;
  turnId?: string;
  model?: MiniAppAgentModelSelection;
  status: MiniAppAgentTurnEnding['status'] | 'steered';
  pendingQuestion?: MiniAppAgentPendingQuestion;
};

export type MiniAppAgentProgress =
  | { type: 'turn.started'; model: MiniAppAgentModelSelection }
  | { type: 'text.delta' | 'message.committed'; text: string }
  | { type: 'tool.started'; name: string }
  | { type: 'tool.finished'; name: string; ok: boolean }
  | ({ type: 'turn.finished' } & MiniAppAgentTurnEnding);

/** These reach only the call that they concern, and no observer. */
export type MiniAppAgentInteraction =
  | { type: 'message.pending' | 'message.steered' }
  | { type: 'permission.requested'; requestId: string; toolName: string; toolInput?: string; reason: string }
  | ({ type: 'question.requested' } & MiniAppAgentPendingQuestion);

type InTurn = { sessionId: string; turnId: string };

export type MiniAppAgentRunEvent =
  | { type: 'run.queued'; sessionId?: string; position: number }
  | ((MiniAppAgentProgress | MiniAppAgentInteraction) & InTurn);

export type MiniAppAgentObservedEvent = MiniAppAgentProgress & InTurn & { title?: string };

export type MiniAppAgentSessionSummary = {
  sessionId: string;
  title?: string;
  agent: string;
  status: 'idle' | 'running' | 'error' | 'aborted';
  workspaceDir: string;
  isDefaultWorkspace: boolean;
  createdAtMs: number;
  updatedAtMs: number;
};

export type MiniAppAgentSessionDetail = MiniAppAgentSessionSummary & {
  model?: MiniAppAgentModelSelection;
  error?: { message: string };
  lastAssistantText?: string;
};

export interface MiniAppAgentRunOptions {
  signal?: AbortSignal;
  /** Without it, every permission that the agent asks for is denied. */
  onEvent?(event: MiniAppAgentRunEvent): void;
}

/**
 * @example
 * const { sessionId, text } = await context.agent.run({ text: 'Sum up notes.md.' });
 * await context.agent.run({ sessionId, text: 'Shorter.', whenBusy: 'queue' });
 */
export interface MiniAppAgentClient {
  run(
    input: {
      text: string;
      sessionId?: string;
      model?: MiniAppAgentModelSelection;
      agent?: string;
      whenBusy?: 'queue' | 'steer';
    },
    options?: MiniAppAgentRunOptions,
  ): Promise<MiniAppAgentRunResult>;
  answer(
    input: {
      sessionId: string;
      requestId: string;
      answers: readonly MiniAppAgentQuestionAnswer[];
      model?: MiniAppAgentModelSelection;
    },
    options?: MiniAppAgentRunOptions,
  ): Promise<MiniAppAgentRunResult>;
  reply(input: { sessionId: string; requestId: string; decision: 'allowOnce' | 'deny' }): Promise<void>;
  models(): Promise<MiniAppAgentModels>;
  agents(): Promise<{ agents: { name: string; displayName: string; primary: boolean }[] }>;
  create(input?: { agent?: string }): Promise<{ sessionId: string }>;
  sessions(): Promise<{ sessions: MiniAppAgentSessionSummary[] }>;
  session(sessionId: string): Promise<MiniAppAgentSessionDetail>;
  /** Resolves when the subscription ends. */
  observe(
    target: { sessionId: string } | { all: true },
    options: { signal?: AbortSignal; onEvent(event: MiniAppAgentObservedEvent): void },
  ): Promise<void>;
}

export interface MiniAppAgentError extends Error {
  readonly code:
    | 'NOT_PERMITTED'
    | 'BUSY'
    | 'SESSION_NOT_FOUND'
    | 'INVALID_ARGUMENTS'
    | 'AGENT_UNAVAILABLE'
    | 'REQUEST_CANCELLED'
    | 'REQUEST_NOT_FOUND'
    | 'AGENT_OUTCOME_UNKNOWN';
  readonly retryable: boolean;
  /** On every `BUSY`. */
  readonly reason?: 'session_busy' | 'queue_full' | 'rate_limited' | 'observer_limit';
}
