import type { CallerKind, LOCAL } from '../../sdk/index.js';

interface Call {
  /** Null in what Gatehouse 0.1 stored. */
  callerKind: CallerKind | null;
  client: string | null;
  project: string | null;
  requester: string | null;
}

const OWNER: typeof LOCAL = 'local';

const KINDS: Record<CallerKind, string> = {
  mcp: 'MCP client',
  cli: 'Command line',
  console: 'Console',
  miniapp: 'Mini App',
  page: 'App page',
  app: 'App code',
  embedder: 'Embedding program',
};

/** Null for the machine's owner, who is the only user. */
export const requesterOf = ({ requester }: Call): string | null => (requester === OWNER ? null : requester);

export const kindOf = ({ callerKind }: Call): string | null => callerKind && KINDS[callerKind];

/** The kind comes first, so that a client cannot pass for another kind by its name. The common one is short, to leave that name room. */
export function callerOf(call: Call): string {
  // A name that could mislead is stored with the kind before it, which this line already shows.
  const parts =
    call.callerKind === 'mcp'
      ? ['MCP', call.client?.replace(/^MCP client /, '')]
      : [kindOf(call), call.client];
  return parts.filter(Boolean).join(': ') || 'An unnamed client';
}

/** The folder's own name, for a row that has no room for its path. */
const projectNameOf = ({ project }: Call): string | null =>
  project && (/[^\\/]+$/.exec(project)?.[0] ?? project);

/** What the gateway knows comes first: a client chooses its own name, and a narrow row cuts off the end. */
export const whoAsked = (call: Call): string =>
  [requesterOf(call), projectNameOf(call), callerOf(call)].filter(Boolean).join(' · ');
