import { withGateway } from '../../gateway/index.js';
import { print, printJson } from '../../platform/index.js';
import type { Run } from '../command.js';

export const run: Run<{ json?: boolean }> = ({ options }) =>
  withGateway(options, async (_account, { team }) => {
    const accounts = await team.accounts();
    if (options.json) printJson({ accounts });
    else print(accounts.join('\n'));
    return undefined;
  });
