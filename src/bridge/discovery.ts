import { BUILTINS, type OfferedCapability } from '../host/index.js';
import { AppContractError, unknownCapability } from '../sdk/index.js';
import type { CapabilitySearch } from './search.js';

const PAGE_SIZE = 50;
const MATCHES = 5;
const LINE_LENGTH = 160;

export type Listed = Omit<OfferedCapability, 'risk'> & { app?: string };

interface DiscoveryRequest {
  id?: string;
  query?: string;
  cursor?: string;
}

export function shortLine(description: string, length = LINE_LENGTH): string {
  const line = description
    .trim()
    .slice(0, length * 2)
    .replace(/\s+/g, ' ');
  if (line.length <= length) return line;
  const cut = line.slice(0, length - 1).toWellFormed();
  return `${cut.trimEnd()}…`;
}

function brief({ app, id, description, permission, conditional }: Listed): object {
  return {
    ...(app && { app }),
    id,
    description: shortLine(description),
    permission,
    ...(conditional && { conditional }),
  };
}

function full(capability: Listed): object {
  const { title, description, inputSchema, outputSchema, annotations } = capability;
  return { ...brief(capability), title, description, inputSchema, outputSchema, annotations };
}

function page(capabilities: Listed[], cursor = '0'): object {
  const from = Number(cursor);
  if (!/^\d+$/.test(cursor) || from > capabilities.length) {
    throw new AppContractError(
      'INVALID_PARAMETERS',
      'That cursor is not one of ours. Leave it out to start again.',
    );
  }
  const to = from + PAGE_SIZE;
  return {
    capabilities: capabilities.slice(from, to).map(brief),
    ...(to < capabilities.length && { nextCursor: String(to) }),
  };
}

/** The answer to `get_capabilities`. `owner` names whose capabilities these are. */
export async function discover(
  owner: string,
  capabilities: Listed[],
  search: CapabilitySearch,
  { id, query, cursor }: DiscoveryRequest,
): Promise<object> {
  if (id) {
    const builtin = BUILTINS.get(id)?.declaration;
    const found = builtin
      ? [{ ...builtin, permission: 'allow' as const }]
      : capabilities.filter((one) => one.id === id);
    if (found.length === 0) throw unknownCapability(owner, id, new Set(capabilities.map((one) => one.id)));
    return { capabilities: found.map(full) };
  }
  if (query?.trim()) return { capabilities: (await search.find(capabilities, query, MATCHES)).map(full) };
  return page(capabilities, cursor || undefined);
}
