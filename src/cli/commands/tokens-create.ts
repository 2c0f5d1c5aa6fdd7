import { withGateway } from '../../gateway/index.js';
import { isTerminal, print } from '../../platform/index.js';
import { AppContractError, type Role } from '../../sdk/index.js';
import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';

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
    return undefined;
  });
};
