import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { LOCAL } from '../host/accounts/account.js';
import type { Team } from '../host/accounts/team.js';
import { TOKEN_PREFIX } from '../host/accounts/tokens.js';
import { sha256 } from '../host/digest.js';
import type { Actor } from '../host/session.js';
import { AppContractError } from '../sdk/errors.js';
import { Refusal } from './responses.js';

/** No credential opens both, so an agent can never approve. */
export type Door = 'mcp' | 'api';

export interface Credentials {
  agentToken?: string;
  approverToken?: string;
  /** MCP, and only MCP, is open without a token. */
  allowAnonymous: boolean;
}

export interface Identity {
  opens: Door;
  account: string;
  actor: Actor;
  /** For the audit trail. */
  name: string;
}

export type Authenticate = (headers: IncomingHttpHeaders, door: Door) => Promise<Identity>;

const MISSING: Record<Door, string> = {
  mcp: 'Send an agent token as "Authorization: Bearer <token>". If you did, it is unknown, expired or revoked.',
  api: 'Sign in with "gatehouse console", or send an approver token as "Authorization: Bearer <token>".',
};
const WRONG_DOOR: Record<Door, string> = {
  mcp: 'An approver token does not open MCP. Use the agent token.',
  api: 'An agent token cannot read or decide approvals.',
};

const OWN_AGENT: Identity = { opens: 'mcp', account: LOCAL, actor: { person: LOCAL }, name: 'agent token' };
const OWN_APPROVER: Identity = { opens: 'api', account: LOCAL, actor: {}, name: 'approver token' };

export function bearerOf({ authorization = '' }: IncomingHttpHeaders): string {
  return /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '';
}

const hashed = (token: string): Buffer => Buffer.from(sha256(token));

async function lookUp(team: Team, token: string): Promise<Identity | undefined> {
  if (token.startsWith(TOKEN_PREFIX)) {
    const named = await team.tokens.find(token);
    if (!named) return undefined;
    const { name, account, role, person, apps } = named;
    return {
      opens: role === 'agent' ? 'mcp' : 'api',
      account,
      actor: { person, role, apps },
      name: `${person} (token ${name})`,
    };
  }
  const signIn = await team.signInOf(token);
  if (!signIn?.opensConsole) return undefined;
  const { account, actor } = signIn;
  return { opens: 'api', account, actor, name: actor.person ? `${actor.person} (console)` : 'console' };
}

/** The one check of who is calling, for MCP and for the approver API. */
export function authenticator(
  team: Team,
  { agentToken, approverToken, allowAnonymous }: Credentials,
): Authenticate {
  if (agentToken && agentToken === approverToken) {
    throw new AppContractError(
      'INVALID_CONFIGURATION',
      'GATEHOUSE_APPROVER_TOKEN is the same as the agent token, so an agent could approve its own calls. Choose another.',
    );
  }
  const known: [Buffer, Identity][] = [];
  if (agentToken) known.push([hashed(agentToken), OWN_AGENT]);
  if (approverToken) known.push([hashed(approverToken), OWN_APPROVER]);

  return async (headers, door) => {
    const token = bearerOf(headers);
    if (door === 'mcp' && allowAnonymous && !token.startsWith(TOKEN_PREFIX)) return OWN_AGENT;
    const given = hashed(token);
    const identity =
      known.find(([hash]) => timingSafeEqual(hash, given))?.[1] ?? (token && (await lookUp(team, token)));
    if (!identity) throw new Refusal(401, MISSING[door], { 'www-authenticate': 'Bearer realm="gatehouse"' });
    if (identity.opens !== door) throw new Refusal(403, WRONG_DOOR[door]);
    return identity;
  };
}
