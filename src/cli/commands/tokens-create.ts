import type { Role } from '../../host/session.js';
import { AppContractError } from '../../sdk/errors.js';
import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';
import { withGateway } from '../gateway.js';
import { isTerminal, print } from '../output.js';

interface Options {
  role?: Role;
  person?: string;
  apps?: string;
  days?: string;
}

export const run: Run<Options> = ({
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
  return withGateway({ config }, async ({ host }) => {
    const order = {
      name,
      account,
      role,
      person,
      apps: apps?.split(',').map((id) => id.trim()),
      days: days === undefined ? undefined : Number(days),
    };
    print(await host.team.tokens.create(order, TERMINAL_APPROVER));
    return undefined;
  });
};
