import type { VNode } from 'preact';
import type { AppDetail } from '../../server/index.js';
import { Badge, Facts, Loaded, Page, Problem, Section, Text } from '../parts/index.js';
import { path, READ_ONCE, useAction, useResource, withQuery } from '../state/index.js';
import { Capabilities } from './capabilities.js';
import { Configuration } from './configuration.js';
import { OpenButton } from './open-button.js';
import { Snippets } from './snippets.js';
import { STATES } from './state.js';
import { StoredRules } from './stored-rules.js';

function History({ appId }: { appId: string }): VNode {
  return (
    <span class="cluster">
      <a href={withQuery('#/tasks', { app: appId })}>Tasks</a>
      <a href={withQuery('#/audit', { app: appId })}>Audit trail</a>
    </span>
  );
}

export function AppPage({ id }: { id: string }): VNode {
  // Not on every event: reading an app's capabilities may start its server.
  const detail = useResource<AppDetail>(path`/apps/${id}`, READ_ONCE);
  const opening = useAction();
  return (
    <Page
      title={<Text>{detail.data?.name ?? id}</Text>}
      lead={<Text lines>{detail.data?.description ?? ''}</Text>}
      parent={{ href: '#/apps', label: 'Apps' }}
      tools={detail.data && <OpenButton app={detail.data} action={opening} />}
    >
      <Problem error={opening.error} />
      <Loaded from={detail}>
        {(app) => (
          <>
            <Facts
              of={{
                State: <Badge {...STATES[app.state]} />,
                Id: app.id,
                Version: app.version,
                History: <History appId={id} />,
              }}
            />
            {app.state === 'unavailable' && (
              <Problem error={app.detail ?? 'This app cannot be used now.'}>
                <button type="button" class="small" onClick={detail.reload}>
                  Check again
                </button>
              </Problem>
            )}
            <Section title="Capabilities">
              <Capabilities appId={id} all={app.capabilities} />
            </Section>
            {app.configuration && (
              <Section title="Configuration">
                <Configuration appId={id} declared={app.configuration} />
              </Section>
            )}
            <StoredRules appId={id} onRevoked={detail.reload} />
            <Section title="Connect a client to this app">
              <Snippets all={app.snippets} />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}
