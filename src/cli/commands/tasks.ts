import { withGateway } from '../../gateway/index.js';
import { summarizeArguments } from '../../review/index.js';
import type { AppTask } from '../../sdk/index.js';
import type { Run } from '../command.js';
import { print, printJson, printTable } from '../stdout.js';

const LATEST = 200;

function detailOf({ error, progress }: AppTask): string {
  return (
    error?.code ??
    (progress ? [progress.completed, progress.total].filter((part) => part !== undefined).join('/') : '')
  );
}

export const run: Run<{ json?: boolean; search?: string }> = ({ args: [appId], options }) =>
  withGateway(options, async ({ approver, load }) => {
    if (appId) await load(appId);
    const { search } = options;
    // This list also has the tasks that an app keeps itself, of which no arguments are known.
    const listed = await approver.agent.listTasks(appId, { limit: LATEST });
    const { tasks: hosted } = await approver.tasks.page({ app: appId, search }, LATEST);
    const recorded = new Map(hosted.map((task) => [task.id, task.arguments]));
    const tasks = search
      ? hosted
      : listed.map((task) => ({ ...task, arguments: recorded.get(task.id) ?? null }));
    const rows = tasks.map((task) => [
      task.id,
      `${task.appId}/${task.title}`,
      task.status,
      task.updatedAt,
      detailOf(task),
      summarizeArguments(task.arguments ?? {}),
    ]);
    if (options.json) printJson({ tasks });
    else if (rows.length === 0) print(search ? 'No task matches.' : 'There are no tasks.');
    else printTable(['ID', 'CALL', 'STATUS', 'UPDATED', '', 'ARGUMENTS'], rows);
  });
