import { mkdir } from 'node:fs/promises';
import { setImmediate as nextTick } from 'node:timers/promises';
import {
  type AgentRequestMethod,
  type AgentRequestParamsByMethod,
  type AgentRequestResponsesByMethod,
  type ClientConnection,
  client,
  type InitializeResponse,
  PROTOCOL_VERSION,
  RequestError,
  type SessionConfigOption,
  type SessionNotification,
} from '@agentclientprotocol/sdk';
import { type Secrets, withTimeout } from '../../../platform/index.js';
import { type AgentEntry, isRecord, VERSION } from '../../../sdk/index.js';
import { Child, type Supervised } from '../../process/index.js';
import { sessionNotFound, unavailable } from './agent-errors.js';
import { Prompt, type PromptEnd } from './prompt.js';
import { messageStream } from './stream.js';

const EXIT_GRACE_MS = 500;
const AUTH_REQUIRED = -32_000;
const NOT_FOUND = -32_002;
/** JSON-RPC's codes for a request that was turned away unread. Any other error may have come after the work. */
const REJECTED_UNREAD = [-32_600, -32_601, -32_602];

/** A session in one process of an agent, with the options and title that the agent last reported. */
export interface AgentSession {
  readonly connection: AgentConnection;
  readonly id: string;
  options: SessionConfigOption[];
  title?: string;
}

/** One process of an agent, and the ACP connection to it. */
export class AgentConnection implements Supervised {
  readonly gone: Promise<string>;
  readonly #child: Child;
  readonly #acp: ClientConnection;
  readonly #sessions = new Map<string, AgentSession>();
  readonly #prompts = new Map<string, Prompt>();
  #initialized?: InitializeResponse;
  #defaults?: SessionConfigOption[];

  static async start(entry: AgentEntry, secrets: Secrets, stopping: AbortSignal): Promise<AgentConnection> {
    await mkdir(entry.program.cwd, { recursive: true, mode: 0o700 });
    stopping.throwIfAborted();
    const connection = new AgentConnection(entry, secrets);
    const close = (): Promise<void> => connection.close();
    stopping.addEventListener('abort', close);
    try {
      await connection.#initialize();
      return connection;
    } catch (error) {
      await close();
      throw error;
    } finally {
      stopping.removeEventListener('abort', close);
    }
  }

  private constructor(
    readonly entry: AgentEntry,
    private readonly secrets: Secrets,
  ) {
    this.#child = new Child(entry.program, secrets);
    this.gone = this.#child.ended.then((how) =>
      secrets.redact(`The agent ${how}.${this.#child.stderrTail()}`),
    );
    // No file or terminal method is served, so the SDK answers those with "method not found".
    this.#acp = client({ name: 'gatehouse' })
      .onNotification('session/update', ({ params }) => this.#update(params))
      .onRequest(
        'session/request_permission',
        ({ params, signal }) =>
          this.#prompts.get(params.sessionId)?.askPermission(params, signal) ?? {
            outcome: { outcome: 'cancelled' },
          },
      )
      .onRequest(
        'elicitation/create',
        ({ params, signal }) =>
          this.#prompts
            .get('sessionId' in params ? String(params.sessionId) : '')
            ?.askQuestion(params, signal) ?? { action: 'decline' },
      )
      .connect(messageStream(this.#child));
    this.#acp.closed.then(() => this.close());
  }

  get isOpen(): boolean {
    return !this.#acp.signal.aborted;
  }

  /** ACP has no steering of its own; this is the extension that agents have settled on. */
  get canSteer(): boolean {
    const steering = this.#initialized?._meta?.steering;
    return isRecord(steering) && steering.supported === true;
  }

  async newSession(): Promise<AgentSession> {
    const { sessionId, configOptions } = await this.#request('session/new', {
      cwd: this.entry.program.cwd,
      mcpServers: [],
    });
    this.#defaults = configOptions ?? [];
    return this.#addSession(sessionId, configOptions);
  }

  /** ACP tells the models only to a session, so one is opened for that if none has been. */
  async defaultOptions(): Promise<SessionConfigOption[]> {
    if (this.#defaults) return this.#defaults;
    const session = await this.newSession();
    await this.discard(session);
    return session.options;
  }

  async discard({ id }: AgentSession): Promise<void> {
    this.#sessions.delete(id);
    if (!this.#initialized?.agentCapabilities?.sessionCapabilities?.close) return;
    await this.#request('session/close', { sessionId: id }).catch(() => undefined); // it then ends with the process
  }

  /** Resumes a session of an earlier process. The history that a load replays belongs to no prompt, and is dropped. */
  async reopen(sessionId: string, cwd: string): Promise<AgentSession> {
    const { loadSession, sessionCapabilities } = this.#initialized?.agentCapabilities ?? {};
    if (!loadSession && !sessionCapabilities?.resume)
      throw sessionNotFound(`${this.entry.name} has restarted, and cannot load earlier conversations.`);
    const method = sessionCapabilities?.resume ? 'session/resume' : 'session/load';
    const { configOptions } = await this.#request(method, { sessionId, cwd, mcpServers: [] });
    return this.#addSession(sessionId, configOptions);
  }

  async configure(session: AgentSession, configId: string, value: string): Promise<void> {
    const response = await this.#request('session/set_config_option', {
      sessionId: session.id,
      configId,
      value,
    });
    // The SDK does not check that a response repeats the options, as ACP demands.
    session.options =
      response?.configOptions ??
      session.options.map((option) =>
        option.id === configId && option.type === 'select' ? { ...option, currentValue: value } : option,
      );
  }

  prompt(sessionId: string, text: string): Prompt {
    const { agent } = this.#acp;
    const ended = agent
      .request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] })
      .then(
        (response): PromptEnd => ({ kind: 'stopped', reason: String(response?.stopReason) }),
        async (error): Promise<PromptEnd> =>
          this.#isRefusal(error)
            ? { kind: 'failed', message: this.#explain(error) }
            : { kind: 'lost', cause: await this.#closeAndExplain() },
      )
      .then((end) => nextTick(end)) // the SDK may hand over the response ahead of the last updates
      .finally(() => this.#prompts.delete(sessionId));
    const prompt = new Prompt(ended, {
      cancel: () => void agent.notify('session/cancel', { sessionId }).catch(() => undefined), // `ended` tells why
      kill: () => this.close(),
    });
    this.#prompts.set(sessionId, prompt);
    return prompt;
  }

  /** Offers text to the running prompt. */
  async steer(sessionId: string, text: string): Promise<'read' | 'unread' | 'unknown'> {
    try {
      const { outcome } = await this.#acp.agent.request<{ outcome?: string }>('_session/steering', {
        sessionId,
        prompt: [{ type: 'text', text }],
        _meta: { steering: { idleBehavior: 'promptRequired' } },
      });
      if (outcome === 'injected') return 'read';
      return outcome === 'promptRequired' ? 'unread' : 'unknown';
    } catch (error) {
      return this.#isRefusal(error) && REJECTED_UNREAD.includes(error.code) ? 'unread' : 'unknown';
    }
  }

  close(): Promise<void> {
    return this.#child.stop(EXIT_GRACE_MS);
  }

  async #initialize(): Promise<void> {
    this.#initialized = await this.#request('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      clientInfo: { name: 'gatehouse', version: VERSION },
      clientCapabilities: {
        fs: { readTextFile: false, writeTextFile: false },
        terminal: false,
        elicitation: { form: {} },
      },
    });
    const { protocolVersion } = this.#initialized;
    if (protocolVersion !== PROTOCOL_VERSION)
      throw unavailable(
        `It speaks version ${protocolVersion} of ACP. Use a release that speaks version ${PROTOCOL_VERSION}.`,
      );
  }

  /** A request that starts no work, so that its failure is safe to retry. */
  async #request<Method extends AgentRequestMethod>(
    method: Method,
    params: AgentRequestParamsByMethod[Method],
  ): Promise<AgentRequestResponsesByMethod[Method]> {
    const { name, startMs } = this.entry;
    const request = this.#acp.agent.request(method, params).then(
      (response) => ({ response }),
      async (error) => {
        if (!this.#isRefusal(error)) throw unavailable(await this.#closeAndExplain());
        if (error.code === NOT_FOUND && 'sessionId' in params)
          throw sessionNotFound(`${name} no longer has this conversation.`);
        throw unavailable(`The agent refused ${method}: ${this.#explain(error)}`);
      },
    );
    const answered = await withTimeout(startMs, request);
    if (answered) return answered.response;
    throw unavailable(
      `The agent did not answer ${method} in ${startMs / 1000} s. Check that its command speaks ACP, or raise its "startupSeconds".${this.#child.stderrTail()}`,
    );
  }

  #isRefusal(error: unknown): error is RequestError {
    return error instanceof RequestError && error !== this.#acp.signal.reason;
  }

  #explain({ code, message, data }: RequestError): string {
    const details = isRecord(data) && typeof data.details === 'string' ? `: ${data.details}` : '';
    const advice =
      code === AUTH_REQUIRED ? '. Sign in with the agent\'s own command, or give it a key in its "env".' : '';
    return this.secrets.redact(`${message}${details}${advice}`);
  }

  async #closeAndExplain(): Promise<string> {
    await this.close();
    return this.gone;
  }

  #addSession(id: string, options: SessionConfigOption[] | null | undefined): AgentSession {
    const session = { connection: this, id, options: options ?? [] };
    this.#sessions.set(id, session);
    return session;
  }

  #update({ sessionId, update }: SessionNotification): void {
    const session = this.#sessions.get(sessionId);
    if (!session) return;
    if (update.sessionUpdate === 'config_option_update') session.options = update.configOptions;
    else if (update.sessionUpdate === 'session_info_update') session.title = update.title ?? session.title;
    else this.#prompts.get(sessionId)?.update(update);
  }
}
