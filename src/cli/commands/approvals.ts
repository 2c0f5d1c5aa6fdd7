import { timeLeft } from '../../bridge/request-text.js';
import type { Run } from '../command.js';
import { withGateway } from '../gateway.js';
import { print, printJson, printTable } from '../output.js';

export const run: Run<{ json?: boolean }> = ({ options }) =>
  withGateway(options, async ({ host, load }) => {
    if (options.json) {
      // Whether this process could run a request depends on its apps.
      for (const { appId, runner } of await host.approvals.summaries())
        if (runner === 'none') await load(appId);
      printJson({ approvals: await host.approvals.list() });
      return undefined;
    }
    const rows = (await host.approvals.summaries()).map(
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
