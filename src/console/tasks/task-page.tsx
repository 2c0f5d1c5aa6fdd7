import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import {
  Ago,
  Badge,
  CallName,
  Dialog,
  Facts,
  kindOf,
  Loaded,
  Page,
  Problem,
  requesterOf,
  Section,
} from '../parts/index.js';
import { path, send, useAction, withQuery } from '../state/index.js';
import { Value } from '../values/index.js';
import { Outcome } from './outcome.js';
import { hasEnded, labelOf } from './status.js';
import { useTask } from './use-task.js';

function CancelButton({ taskId }: { taskId: string }): VNode {
  const [asking, setAsking] = useState(false);
  const { busy, error, run } = useAction();
  const cancel = (): Promise<void> =>
    run(async () => {
      await send('POST', path`/tasks/${taskId}/cancel`);
      setAsking(false);
    });
  const confirm = (
    <button type="button" class="danger" disabled={busy} onClick={cancel}>
      Yes, cancel it
    </button>
  );
  return (
    <>
      <button type="button" onClick={() => setAsking(true)}>
        Cancel task
      </button>
      {asking && (
        <Dialog title="Cancel this task?" footer={confirm} onClose={() => setAsking(false)}>
          <p>What it has done already is not undone, and a paid provider may still charge for it.</p>
          <Problem error={error} />
        </Dialog>
      )}
    </>
  );
}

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
            {!task.payload && task.arguments && (
              <Section title="Arguments">
                <Value of={task.arguments} label="Arguments" />
              </Section>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
