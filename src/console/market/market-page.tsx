import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { codeOf } from '../../sdk/index.js';
import type { MarketEntry, MarketView } from '../../services/packages/index.js';
import { Empty, Icon, Loaded, Page, Problem, Section, Text } from '../parts/index.js';
import { READ_ONCE, useResource } from '../state/index.js';
import { ChangeDialog, type Proposal } from './change-dialog.js';
import { MarketCard } from './market-card.js';

interface AppGroupProps {
  title: string;
  apps: MarketEntry[];
  onPropose(proposal: Proposal): void;
}

function AppGroup({ title, apps, onPropose }: AppGroupProps): VNode | null {
  if (apps.length === 0) return null;
  return (
    <Section title={title}>
      <ul class="app-grid" aria-label={title}>
        {apps.map((app) => (
          <MarketCard key={app.id} app={app} onPropose={(change) => onPropose({ app, change })} />
        ))}
      </ul>
    </Section>
  );
}

function NothingOffered({ url, problem, apps }: MarketView): VNode | null {
  if (!url) {
    return (
      <Empty icon="market" title="No market is configured">
        Add <code>"market"</code> to the config, with its <code>url</code> and the <code>trustedRoot</code>{' '}
        that its publisher gave you.
      </Empty>
    );
  }
  if (problem || apps.length > 0) return null;
  return (
    <Empty icon="market" title="The market has no apps yet">
      Its publisher adds one with <code>gatehouse market publish</code>.
    </Empty>
  );
}

export function MarketPage(): VNode {
  // Not on every event: each read asks the market's server.
  const market = useResource<MarketView>('/market', READ_ONCE);
  const [proposal, setProposal] = useState<Proposal>();
  if (codeOf(market.error) === 'FORBIDDEN') {
    return (
      <Page title="Market">
        <Empty icon="market" title="Your token is kept to some apps">
          Installing and removing apps takes a token for all of them. An admin can make one.
        </Empty>
      </Page>
    );
  }
  const url = market.data?.url;
  const refresh = (
    <button type="button" onClick={market.reload}>
      <Icon name="reload" /> Check again
    </button>
  );
  return (
    <Page
      title="Market"
      lead={url ? <Text>{`Signed apps from ${url}`}</Text> : 'Apps that you can install.'}
      tools={(url || market.error !== undefined) && refresh}
    >
      <Loaded from={market}>
        {(view) => (
          <>
            <Problem error={view.problem} />
            <AppGroup
              title="Installed"
              apps={view.apps.filter((app) => app.installed)}
              onPropose={setProposal}
            />
            <AppGroup
              title="Available"
              apps={view.apps.filter((app) => !app.installed)}
              onPropose={setProposal}
            />
            <NothingOffered {...view} />
          </>
        )}
      </Loaded>
      {proposal && (
        <ChangeDialog {...proposal} onTried={market.reload} onClose={() => setProposal(undefined)} />
      )}
    </Page>
  );
}
