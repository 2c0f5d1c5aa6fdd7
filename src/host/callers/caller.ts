import { sha256 } from '../../platform/index.js';
import type { CallerKind } from '../../sdk/index.js';
import type { TaskRow } from '../../store/index.js';

const LONGEST_NAME = 100;

/** A folder that an MCP client offers to its servers. */
export type Root = { uri: string; name?: string };

/** Who makes a call, and from where. An edge makes it; nothing behind the edge guesses any of it. */
export interface Caller {
  readonly kind: CallerKind;
  /** Equal for all calls of one caller, in every process. Repeats, order and 15-minute rules go by it. */
  readonly id: string;
  /** The caller's own claim. It informs the approver, and grants nothing. */
  readonly name?: string;
  /** The folder that the caller works in. */
  readonly project?: string;
  readonly roots?: readonly Root[];
  /** Set for a caller that has server processes to itself, and names that set of processes. */
  readonly processKey?: string;
}

interface CallerFacts extends Omit<Caller, 'id' | 'processKey'> {
  /** Any text that tells this caller from the others of its kind. */
  identity: string;
  /** On a direct connection it would start its own servers, so it shares none here. */
  dedicated?: boolean;
}

export const cutName = (name: string): string => name.slice(0, LONGEST_NAME).toWellFormed();

export function createCaller({ kind, identity, name, project, roots, dedicated }: CallerFacts): Caller {
  const id = sha256(`${kind} ${identity}`).slice(0, 32);
  return { kind, id, name: name && cutName(name), project, roots, processKey: dedicated ? id : undefined };
}

/** A program that embeds the host tells its callers apart by name. */
export const embedderCaller = (name?: string): Caller =>
  createCaller({ kind: 'embedder', identity: name ?? '', name });

/** The caller that made a task. Once another process has adopted the task, its servers are fresh ones. */
export function callerOf(task: TaskRow): Caller {
  const id = task.callerId ?? task.id; // version 0.1.0 stored no caller
  return {
    kind: task.callerKind ?? 'mcp',
    id,
    name: task.client ?? undefined,
    project: task.project ?? undefined,
    roots: task.roots === null ? undefined : JSON.parse(task.roots),
    processKey: task.dedicated ? (task.epoch === 1 ? id : `${id} adopted`) : undefined,
  };
}
