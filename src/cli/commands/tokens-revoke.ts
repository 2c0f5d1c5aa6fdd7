import { withGateway } from '../../gateway/index.js';
import { print } from '../../platform/index.js';
import { AppContractError } from '../../sdk/index.js';
import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';

export const run: Run<{ person?: string }> = ({ args: [name], options }) =>
  withGateway(options, async (_account, { team }) => {
    const { person } = options;
    if (name !== undefined && person === undefined) {
      await team.tokens.revoke(name, TERMINAL_APPROVER);
      print(`Revoked ${name}.`);
    } else if (person !== undefined && name === undefined) {
      const isKnown = await team.hasSeen(person);
      const count = await team.tokens.revokePerson(person, TERMINAL_APPROVER);
      if (!isKnown)
        throw new AppContractError(
          'INVALID_PARAMETERS',
          `The revocation is stored, but no token, sign-in or call has the person "${person}". Check the name: an issuer's people go by oidc.personClaim, as "requester" in "gatehouse audit --json".`,
        );
      print(
        `Revoked the sign-ins and tokens of ${person} (named tokens: ${count}). An issuer can still give them new ones.`,
      );
    } else throw new AppContractError('INVALID_PARAMETERS', "Give either a token's name, or --person.");
    return undefined;
  });
