import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';
import { withGateway } from '../gateway.js';
import { print } from '../output.js';
import { LocalShop, manifestOf } from '../packages/shop.js';

export const run: Run = ({ args: [appId = ''], options }) =>
  withGateway(options, async (gateway) => {
    const shop = new LocalShop(gateway);
    const { version } = manifestOf(await shop.rollback(appId, TERMINAL_APPROVER));
    print(`${appId} is back at ${version}.`);
    await shop.warnOfSettings(appId);
    return undefined;
  });
