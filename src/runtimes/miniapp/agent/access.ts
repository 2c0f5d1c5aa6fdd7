import { MiniAppError } from '../errors.js';
import { agentGrant, type IsGranted } from '../grants.js';
import type { Manifest } from '../manifest.js';

export type Access = Manifest['agentAccess'][number];

export const RUN: Access[] = ['session.run'];
export const READ_OTHERS: Access[] = ['session.read'];
export const READ_OWN: Access[] = ['session.run', 'session.read'];

export interface AgentAccess {
  allows(anyOf: Access[]): Promise<boolean>;
  /** Throws `NOT_PERMITTED`, saying what would permit it. */
  demand(anyOf: Access[]): Promise<void>;
}

export function agentAccess({ name, agentAccess: declared }: Manifest, isGranted: IsGranted): AgentAccess {
  const grantsFor = (anyOf: Access[]): string[] =>
    anyOf.filter((access) => declared.includes(access)).map(agentGrant);
  const allows = async (anyOf: Access[]): Promise<boolean> =>
    (await Promise.all(grantsFor(anyOf).map(isGranted))).includes(true);
  async function demand(anyOf: Access[]): Promise<void> {
    if (await allows(anyOf)) return;
    const [grant] = grantsFor(anyOf);
    throw new MiniAppError(
      'NOT_PERMITTED',
      grant
        ? `${grant} is switched off. A person can switch it on in the console, or with: gatehouse config ${name} ${grant}=true`
        : `This needs "${anyOf[0]}" in the agentAccess of miniapp.json.`,
    );
  }
  return { allows, demand };
}
