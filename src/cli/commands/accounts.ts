import type { Run } from '../command.js';
import { withGateway } from '../gateway.js';
import { print, printJson } from '../output.js';

export const run: Run<{ json?: boolean }> = ({ options }) =>
  withGateway(options, async ({ host }) => {
    const accounts = await host.team.accounts();
    if (options.json) printJson({ accounts });
    else print(accounts.join('\n'));
    return undefined;
  });
