import { MiniAppError } from '../errors.js';
import { agentGrant, type IsGranted } from '../grants.js';
import type { Manifest } from '../manifest.js';

export type Access = Manifest['agentAccess'][number];

export const RUN: Access[] = ['session.run'];
export const READ_OTHERS: Access[] = ['session.read'];
export const READ_OWN: Access[] = ['session.run', 'session.read'];

/** What a Mini App may do with agents: what its manifest declares and a person has switched on. */
export class AgentGrants {
  constructor(
    private readonly manifest: Manifest,
    private readonly isGranted: IsGranted,
  ) {}

  async allows(anyOf: Access[]): Promise<boolean> {
    return (await Promise.all(this.#grantsFor(anyOf).map(this.isGranted))).includes(true);
  }

  /** Throws `NOT_PERMITTED`, saying what would permit it. */
  async demand(anyOf: Access[]): Promise<void> {
    if (await this.allows(anyOf)) return;
    const [grant] = this.#grantsFor(anyOf);
    throw new MiniAppError(
      'NOT_PERMITTED',
      grant
        ? `${grant} is switched off. A person can switch it on in the console, or with: gatehouse config ${this.manifest.name} ${grant}=true`
        : `This needs "${anyOf[0]}" in the agentAccess of miniapp.json.`,
    );
  }

  #grantsFor(anyOf: Access[]): string[] {
    return anyOf.filter((access) => this.manifest.agentAccess.includes(access)).map(agentGrant);
  }
}
