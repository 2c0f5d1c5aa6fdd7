import { withGateway } from '../../gateway/index.js';
import { AppContractError, type Role } from '../../sdk/index.js';
import { type Run, TERMINAL_APPROVER } from '../command.js';
import { isTerminal, print, printJson, printTable } from '../stdout.js';

interface Options {
  role?: Role;
  person?: string;
  apps?: string;
  days?: string;
}

export const create: Run<Options> = ({
  args: [name = ''],
  options: { config, account, role, person, apps, days },
}) => {
  if (account === undefined)
    throw new AppContractError(
      'INVALID_PARAMETERS',
      'Name its account with --account. A new name makes a new account.',
    );
  // An agent with a shell must not be able to hand itself the right to approve.
  if ((role === 'approver' || role === 'admin') && !isTerminal())
    throw new AppContractError(
      'APPROVAL_REQUIRED',
      'A token that can approve is printed only at a terminal (a TTY). Nothing was made.',
    );
  return withGateway({ config }, async (_account, { team }) => {
    const order = {
      name,
      account,
      role,
      person,
      apps: apps?.split(',').map((id) => id.trim()),
      days: days === undefined ? undefined : Number(days),
    };
    print(await team.tokens.create(order, TERMINAL_APPROVER));
  });
};

export const list: Run<{ json?: boolean }> = ({ options }) =>
  withGateway(options, async (_account, { team }) => {
    const tokens = (await team.tokens.list()).filter(
      ({ account }) => account === (options.account ?? account),
    );
    if (options.json) printJson({ tokens });
    else
      printTable(
        ['NAME', 'ACCOUNT', 'ROLE', 'PERSON', 'APPS', 'STATE', 'EXPIRES'],
        tokens.map(({ name, account, role, person, apps, state, expiresAt }) => [
          name,
          account,
          role,
          person,
          apps?.join(',') ?? 'all',
          state,
          expiresAt ?? 'never',
        ]),
      );
  });

export const revoke: Run<{ person?: string }> = ({ args: [name], options }) =>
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
  });

export const listAccounts: Run<{ json?: boolean }> = ({ options }) =>
  withGateway(options, async (_account, { team }) => {
    const accounts = await team.accounts();
    if (options.json) printJson({ accounts });
    else print(accounts.join('\n'));
  });
