import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';
import { withGateway } from '../gateway.js';
import { print } from '../output.js';
import { LocalShop } from '../packages/shop.js';

export const run: Run = ({ args: [appId = ''], options }) =>
  withGateway(options, async (gateway) => {
    await new LocalShop(gateway).uninstall(appId, TERMINAL_APPROVER);
    print(
      `${appId} is uninstalled, and its remembered decisions have ended. Its data is kept, and comes back if you install it again from the same source.`,
    );
    return undefined;
  });
