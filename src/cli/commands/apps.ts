import { shortLine } from '../../bridge/discovery.js';
import type { AppSummary } from '../../host/apps/summaries.js';
import type { ApplicationHost } from '../../host/host.js';
import { messageOf } from '../../sdk/errors.js';
import { commandLineCaller } from '../caller.js';
import { EXIT_FAILED, type Run } from '../command.js';
import { withGateway } from '../gateway.js';
import { print, printJson, printTable } from '../output.js';

interface Listing extends AppSummary {
  capabilities: { id: string; description: string; permission: string }[];
}

async function describe(host: ApplicationHost, appId: string): Promise<Listing> {
  try {
    const capabilities = (await host.capabilities(appId, commandLineCaller())).map(
      ({ id, description, permission }) => ({
        id,
        description,
        permission,
      }),
    );
    return { ...host.app(appId), capabilities };
  } catch (error) {
    return { detail: messageOf(error), ...host.app(appId), state: 'unavailable', capabilities: [] };
  }
}

function rowsOf({ id: appId, state, detail = '', capabilities, hasPage, hasFrame }: Listing): string[][] {
  if (state === 'unavailable') return [[appId, state, detail]];
  if (capabilities.length === 0)
    return [[appId, '', hasPage || hasFrame ? 'Only a page, which the console opens.' : 'No capabilities.']];
  return capabilities.map(({ id, permission, description }) => [
    `${appId}/${id}`,
    permission,
    shortLine(description, 80),
  ]);
}

export const run: Run<{ json?: boolean }> = ({ options }) =>
  withGateway(options, async ({ host, load }) => {
    await load();
    const apps = await Promise.all(host.apps(commandLineCaller()).map(({ id }) => describe(host, id)));
    const rows = apps.flatMap(rowsOf);
    if (options.json) printJson({ apps });
    else if (rows.length === 0) print('The config names no apps.');
    else printTable(['CAPABILITY', 'POLICY', 'DESCRIPTION'], rows);
    return apps.some(({ state }) => state === 'unavailable') ? EXIT_FAILED : undefined;
  });
