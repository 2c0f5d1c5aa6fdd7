import type { Run } from '../command.js';
import { withGateway } from '../gateway.js';
import { printJson, printTable } from '../output.js';

export const run: Run<{ json?: boolean }> = ({ options }) =>
  withGateway(options, async ({ host }) => {
    const tokens = (await host.team.tokens.list()).filter(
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
