import { withGateway } from '../../gateway/index.js';
import { print } from '../../platform/index.js';
import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';

export const run: Run = ({ args: [appId = ''], options }) =>
  withGateway(options, async (account) => {
    await account.installer().uninstall(appId, TERMINAL_APPROVER);
    print(
      `${appId} is uninstalled, and its remembered decisions have ended. Its data is kept, and comes back if you install it again from the same source.`,
    );
    return undefined;
  });
