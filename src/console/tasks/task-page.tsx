import type { VNode } from 'preact';
import { Ago, Badge, CallName, Facts, kindOf, Loaded, Page, requesterOf, Section } from '../parts/index.js';
import { path, withQuery } from '../state/index.js';
import { Value } from '../values/index.js';
import { CancelButton } from './cancel-button.js';
import { Outcome } from './outcome.js';
import { hasEnded, labelOf } from './status.js';
import { useTask } from './use-task.js';

export function TaskPage({ id }: { id: string }): VNode {
  const resource = useTask(id);
  const { data } = resource;
  const tools = data && !hasEnded(data) && (
    <div class="cluster">
      <CancelButton taskId={id} />
      {data.status === 'needs-approval' && (
        <a class="button primary" href={path`#/review/${id}`}>
          Review
        </a>
      )}
    </div>
  );
  return (
    <Page
      title={data ? <CallName appId={data.appId} capabilityId={data.title} /> : 'Task'}
      parent={{ href: '#/tasks', label: 'Tasks' }}
      tools={tools}
    >
      <Loaded from={resource}>
        {(task) => (
          <>
            <Facts
              of={{
                Status: <Badge {...labelOf(task)} />,
                Requester: requesterOf(task),
                From: task.client,
                Kind: kindOf(task),
                Project: task.project,
                'Decided by': task.approver,
                Asked: <Ago at={task.createdAt} />,
                Updated: <Ago at={task.updatedAt} />,
                'Audit trail': <a href={withQuery('#/audit', { task: task.id, range: 'all' })}>{task.id}</a>,
              }}
            />
            <Outcome task={task} />
            {task.payload && (
              <Section title="Payload">
                <Value of={task.payload} label="Payload" />
              </Section>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
