import { withGateway } from '../../gateway/index.js';
import { print } from '../../platform/index.js';
import { manifestOf } from '../../services/packages/index.js';
import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';
import { dataChooser } from '../packages/index.js';

export const run: Run<{ data?: string }> = ({ args: [appId = ''], options }) =>
  withGateway(options, async (account) => {
    const installer = account.installer();
    const { version } = manifestOf(
      await installer.rollback(appId, TERMINAL_APPROVER, dataChooser(options.data)),
    );
    print(`${appId} is back at ${version}.`);
    await installer.warnOfSettings(appId);
    return undefined;
  });
