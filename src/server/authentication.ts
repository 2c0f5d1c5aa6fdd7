import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { sha256 } from '../host/digest.js';
import { AppContractError } from '../sdk/errors.js';
import { Refusal } from './responses.js';

export type Role = 'agent' | 'approver';

export interface Credentials {
  agentToken: string;
  approverToken?: string;
  /** MCP, and only MCP, is open without a token. */
  allowAnonymous: boolean;
}

export interface Identity {
  role: Role;
  name: string;
}

export type Authenticate = (headers: IncomingHttpHeaders, needed: Role) => Identity;

const MISSING: Record<Role, string> = {
  agent: 'Send the agent token as "Authorization: Bearer <token>".',
  approver: 'Send the approver token as "Authorization: Bearer <token>".',
};
const WRONG_ROLE: Record<Role, string> = {
  agent: 'An approver token does not open MCP. Use the agent token.',
  approver: 'An agent token cannot read or decide approvals.',
};

const hashed = (token: string): Buffer => Buffer.from(sha256(token));

/** The one check of who is calling, for MCP and for the approver API. */
export function authenticator({ agentToken, approverToken, allowAnonymous }: Credentials): Authenticate {
  if (agentToken === approverToken) {
    throw new AppContractError(
      'INVALID_CONFIGURATION',
      'GATEHOUSE_APPROVER_TOKEN is the same as the agent token, so an agent could approve its own calls. Choose another.',
    );
  }
  const known: [Buffer, Identity][] = [[hashed(agentToken), { role: 'agent', name: 'agent token' }]];
  if (approverToken) known.push([hashed(approverToken), { role: 'approver', name: 'approver token' }]);

  return ({ authorization = '' }, needed) => {
    if (needed === 'agent' && allowAnonymous) return { role: 'agent', name: 'anonymous' };
    const given = hashed(/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '');
    const identity = known.find(([hash]) => timingSafeEqual(hash, given))?.[1];
    if (!identity)
      throw new Refusal(401, MISSING[needed], { 'www-authenticate': 'Bearer realm="gatehouse"' });
    if (identity.role !== needed) throw new Refusal(403, WRONG_ROLE[needed]);
    return identity;
  };
}
