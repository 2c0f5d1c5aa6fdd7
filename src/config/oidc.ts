import * as z from 'zod';
import { isLoopback } from '../sdk/addresses.js';
import type { Settings } from './load.js';
import { text } from './text.js';

const claims = z.record(text, z.union([text, z.number(), z.boolean()]));

export const oidcSchema = z
  .strictObject({
    issuer: text.describe('The OpenID Connect issuer whose access tokens open MCP.'),
    scope: z
      .string()
      .regex(/^[!#-[\]-~]+$/, 'expected one scope, without spaces or quotes')
      .default('gatehouse')
      .describe('The scope that an access token must have.'),
    accountClaim: text.default('sub').describe('The claim that names the account.'),
    personClaim: text.optional().describe('The claim that names the person. Default: accountClaim.'),
    clientId: text.optional().describe("The console's client at the issuer."),
    clientSecret: text.optional(),
    approvers: claims
      .optional()
      .describe('The claims that a person must have to sign in to the console. {} admits everyone.'),
    admins: claims.optional().describe('The claims that make an approver an admin.'),
  })
  .superRefine((oidc, context) => {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [key], message });
    if (oidc.clientId && !oidc.approvers)
      refuse(
        'clientId',
        'say in "approvers" who may sign in, such as {"groups": "staff"}, or {} for everyone whom the issuer signs in',
      );
    if (oidc.admins && Object.keys(oidc.admins).length === 0)
      refuse('admins', 'this would make everyone an admin. Name a claim, such as {"groups": "admins"}');
    for (const key of ['clientSecret', 'approvers', 'admins'] as const)
      if (oidc[key] && !oidc.clientId) refuse(key, 'this is for the console, which needs "clientId" too');
  });

type Oidc = z.infer<typeof oidcSchema> & { personClaim: string; publicUrl: string };

function isIssuer(written: string): boolean {
  if (!URL.canParse(written) || /[?#\s]/.test(written)) return false;
  const { protocol, hostname, username, password } = new URL(written);
  if (username || password) return false;
  return protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname));
}

/** The config's issuer, with its variables filled in. */
export function oidcOf(
  { config: { oidc }, variables, document, secrets }: Settings,
  publicUrl: string | undefined,
): Oidc | undefined {
  if (!oidc) return undefined;
  if (!publicUrl)
    throw document.errorAt(
      ['oidc'],
      'this needs "publicUrl", the address that tokens are issued for. Add it, such as "https://gatehouse.example.com".',
    );
  const filled = <Key extends 'issuer' | 'clientId' | 'clientSecret'>(key: Key): (typeof oidc)[Key] => {
    const value = variables.fill(oidc[key], ['oidc', key]);
    if (value === '') throw document.errorAt(['oidc', key], 'its variable is empty. Give it a value.');
    return value;
  };
  const [issuer, clientId, clientSecret] = [filled('issuer'), filled('clientId'), filled('clientSecret')];
  secrets.addCredential(clientSecret);
  if (!isIssuer(issuer))
    throw document.errorAt(
      ['oidc', 'issuer'],
      'expected an https address without a query, such as "https://id.example.com". Only loopback may use http.',
    );
  // By default all who share an account are one person, so that none of them can second another.
  const personClaim = oidc.personClaim ?? oidc.accountClaim;
  return { ...oidc, issuer, clientId, clientSecret, personClaim, publicUrl };
}
