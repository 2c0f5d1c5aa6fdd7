import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { sha256 } from '../host/digest.js';
import type { ApplicationHost } from '../host/host.js';
import { AppContractError } from '../sdk/errors.js';
import { Refusal } from './responses.js';

export type Role = 'agent' | 'approver';

export interface Credentials {
  agentToken?: string;
  approverToken?: string;
  /** MCP, and only MCP, is open without a token. */
  allowAnonymous: boolean;
}

export interface Identity {
  role: Role;
  name: string;
}

export type Authenticate = (headers: IncomingHttpHeaders, needed: Role) => Promise<Identity>;

const MISSING: Record<Role, string> = {
  agent: 'Send the agent token as "Authorization: Bearer <token>".',
  approver:
    'Sign in with "gatehouse console", or send the approver token as "Authorization: Bearer <token>".',
};
const WRONG_ROLE: Record<Role, string> = {
  agent: 'An approver token does not open MCP. Use the agent token.',
  approver: 'An agent token cannot read or decide approvals.',
};

const CONSOLE: Identity = { role: 'approver', name: 'console' };

export function bearerOf({ authorization = '' }: IncomingHttpHeaders): string {
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '';
}

const hashed = (token: string): Buffer => Buffer.from(sha256(token));

/** The one check of who is calling, for MCP and for the approver API. */
export function authenticator(
  host: ApplicationHost,
  { agentToken, approverToken, allowAnonymous }: Credentials,
): Authenticate {
  if (agentToken && agentToken === approverToken) {
    throw new AppContractError(
      'INVALID_CONFIGURATION',
      'GATEHOUSE_APPROVER_TOKEN is the same as the agent token, so an agent could approve its own calls. Choose another.',
    );
  }
  const known: [Buffer, Identity][] = [];
  if (agentToken) known.push([hashed(agentToken), { role: 'agent', name: 'agent token' }]);
  if (approverToken) known.push([hashed(approverToken), { role: 'approver', name: 'approver token' }]);

  return async (headers, needed) => {
    if (needed === 'agent' && allowAnonymous) return { role: 'agent', name: 'anonymous' };
    const token = bearerOf(headers);
    const given = hashed(token);
    const identity =
      known.find(([hash]) => timingSafeEqual(hash, given))?.[1] ??
      (token && (await host.desk.isSignedIn(token)) && CONSOLE);
    if (!identity)
      throw new Refusal(401, MISSING[needed], { 'www-authenticate': 'Bearer realm="gatehouse"' });
    if (identity.role !== needed) throw new Refusal(403, WRONG_ROLE[needed]);
    return identity;
  };
}
