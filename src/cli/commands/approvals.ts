import { timeLeft } from '../../bridge/index.js';
import { withGateway } from '../../gateway/index.js';
import { print, printJson, printTable } from '../../platform/index.js';
import type { Run } from '../command.js';

export const run: Run<{ json?: boolean }> = ({ options }) =>
  withGateway(options, async ({ approver, load }) => {
    if (options.json) {
      // Whether this process could run a request depends on its apps.
      for (const { appId, runner } of await approver.approvals.summaries())
        if (runner === 'none') await load(appId);
      printJson({ approvals: await approver.approvals.list() });
      return undefined;
    }
    const rows = (await approver.approvals.summaries()).map(
      ({ id, appId, capabilityId, client, project, expiresAt }) => [
        id,
        `${appId}/${capabilityId}`,
        client ?? '',
        project ?? '',
        timeLeft(expiresAt),
      ],
    );
    if (rows.length === 0) print('Nothing waits for approval.');
    else printTable(['ID', 'CALL', 'FROM', 'PROJECT', 'TIME LEFT'], rows);
    return undefined;
  });
