import { withGateway } from '../../gateway/index.js';
import type { AppTask } from '../../sdk/index.js';
import type { Run } from '../command.js';
import { print, printJson, printTable } from '../stdout.js';

function detailOf({ error, progress }: AppTask): string {
  return (
    error?.code ??
    (progress ? [progress.completed, progress.total].filter((part) => part !== undefined).join('/') : '')
  );
}

export const run: Run<{ json?: boolean }> = ({ args: [appId], options }) =>
  withGateway(options, async ({ approver, load }) => {
    if (appId) await load(appId);
    const tasks = await approver.agent.listTasks(appId);
    const rows = tasks.map((task) => [
      task.id,
      `${task.appId}/${task.title}`,
      task.status,
      task.updatedAt,
      detailOf(task),
    ]);
    if (options.json) printJson({ tasks });
    else if (rows.length === 0) print('There are no tasks.');
    else printTable(['ID', 'CALL', 'STATUS', 'UPDATED', ''], rows);
  });
