import type { Secrets } from '../../../platform/index.js';
import { type AgentEntry, type AgentRoster, messageOf } from '../../../sdk/index.js';
import { Supervisor } from '../../process/index.js';
import { invalidArguments } from '../errors.js';
import type { AgentConnection } from './agent-connection.js';
import { unavailable } from './agent-errors.js';

/** The agents of one run of a Mini App. No other app shares their processes, and each starts at its first use. */
export class AgentPool {
  readonly #supervisors: Map<string, Supervisor<AgentConnection>>;

  constructor(
    private readonly roster: AgentRoster,
    private readonly appFolder: string,
    private readonly secrets: Secrets,
  ) {
    const supervise = (name: string): Supervisor<AgentConnection> =>
      new Supervisor(name, async (stopping) =>
        (await import('./agent-connection.js')).AgentConnection.start(this.entry(name), secrets, stopping),
      );
    this.#supervisors = new Map(roster.listed.map(({ name }) => [name, supervise(name)]));
  }

  /** Without a name, the primary agent's. */
  entry(name = this.roster.listed[0]?.name ?? ''): AgentEntry {
    if (!this.#supervisors.has(name))
      throw invalidArguments(
        `No agent has that name. Use one of: ${[...this.#supervisors.keys()].join(', ')}.`,
      );
    try {
      return this.roster.resolve(name, this.appFolder);
    } catch (error) {
      throw unavailable(this.secrets.redact(messageOf(error)), false);
    }
  }

  async connect(name: string): Promise<AgentConnection> {
    const supervisor = this.#supervisors.get(name);
    if (!supervisor)
      throw unavailable(
        `The agent ${name} is no longer in the config. Put it back, or start a new conversation.`,
        false,
      );
    if (supervisor.running?.isOpen === false) await supervisor.running.gone;
    return supervisor.get();
  }

  /** Call it when the agent has finished a turn, to reset its restart delay. */
  succeeded(name: string): void {
    this.#supervisors.get(name)?.succeeded();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#supervisors.values()].map((supervisor) => supervisor.stop()));
  }
}
