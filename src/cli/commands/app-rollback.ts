import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';
import { withGateway } from '../gateway.js';
import { print } from '../output.js';
import { dataChooser } from '../packages/data-choice.js';
import { LocalShop, manifestOf } from '../packages/shop.js';

export const run: Run<{ data?: string }> = ({ args: [appId = ''], options }) =>
  withGateway(options, async (gateway) => {
    const shop = new LocalShop(gateway);
    const { version } = manifestOf(await shop.rollback(appId, TERMINAL_APPROVER, dataChooser(options.data)));
    print(`${appId} is back at ${version}.`);
    await shop.warnOfSettings(appId);
    return undefined;
  });
