import type { VNode } from 'preact';
import type { TaskList, TaskOverview } from '../../services/history/index.js';
import {
  Ago,
  AppFilter,
  Avatar,
  Badge,
  CallName,
  Empty,
  Loaded,
  Page,
  Pager,
  Text,
  usePaging,
  whoAsked,
} from '../parts/index.js';
import { path, type Route, useResource, withQuery } from '../state/index.js';
import { Progress } from './progress.js';
import { labelOf } from './status.js';

function Task({ task }: { task: TaskOverview }): VNode {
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
  const page = useResource<TaskList>(withQuery('/tasks', { app, cursor: paging.cursor }));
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
                <Task key={task.id} task={task} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <Pager paging={paging} next={page.data?.nextCursor} />
    </Page>
  );
}
