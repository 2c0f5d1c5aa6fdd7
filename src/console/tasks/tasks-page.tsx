import type { VNode } from 'preact';
import type { TaskOverview, TaskPage } from '../../host/tasks/oversight.js';
import { Avatar } from '../parts/avatar.js';
import { Badge } from '../parts/badge.js';
import { CallName } from '../parts/call-name.js';
import { Empty } from '../parts/empty.js';
import { AppFilter } from '../parts/filters.js';
import { Loaded } from '../parts/loaded.js';
import { Page } from '../parts/page.js';
import { Pager, usePaging } from '../parts/pager.js';
import { whoAsked } from '../parts/requester.js';
import { Text } from '../parts/text.js';
import { Ago } from '../parts/time.js';
import { path, withQuery } from '../state/api.js';
import { useResource } from '../state/resource.js';
import type { Route } from '../state/route.js';
import { Progress } from './progress.js';
import { labelOf } from './status.js';

function TaskRow({ task }: { task: TaskOverview }): VNode {
  return (
    <li>
      <a class="row" href={path`#/tasks/${task.id}`}>
        <Avatar appId={task.appId} />
        <div class="grow">
          <CallName appId={task.appId} capabilityId={task.title} />
          <p class="muted fine">
            <Text>{whoAsked(task)}</Text> · <Ago at={task.createdAt} />
          </p>
          {task.progress && <Progress of={task.progress} />}
        </div>
        <Badge {...labelOf(task)} />
      </a>
    </li>
  );
}

export function TasksPage({ query: { app } }: Route): VNode {
  const paging = usePaging(app ?? '');
  const page = useResource<TaskPage>(withQuery('/tasks', { app, cursor: paging.cursor }));
  return (
    <Page
      title="Tasks"
      lead="Calls that asked for approval, cost money or took a while."
      tools={<AppFilter />}
    >
      <Loaded from={page}>
        {({ tasks }) =>
          tasks.length === 0 ? (
            <Empty icon="tasks" title="No tasks yet">
              Each one appears here with its progress and its result.
            </Empty>
          ) : (
            <ul class="card rows">
              {tasks.map((task) => (
                <TaskRow key={task.id} task={task} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <Pager paging={paging} next={page.data?.nextCursor} />
    </Page>
  );
}
