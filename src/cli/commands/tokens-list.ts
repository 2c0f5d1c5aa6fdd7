import { withGateway } from '../../gateway/index.js';
import { printJson, printTable } from '../../platform/index.js';
import type { Run } from '../command.js';

export const run: Run<{ json?: boolean }> = ({ options }) =>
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
    return undefined;
  });
