import type { VNode } from 'preact';
import type { MarketChange, MarketEntry } from '../../server/api/market.js';
import { Avatar } from '../parts/avatar.js';
import { Badge } from '../parts/badge.js';
import { counted } from '../parts/quantities.js';
import { Text } from '../parts/text.js';
import { path } from '../state/api.js';

interface Props {
  app: MarketEntry;
  onPropose(change: MarketChange): void;
}

function Changes({ app: { offered, installed, updatable }, onPropose }: Props): VNode {
  const action = installed ? 'update' : 'install';
  return (
    <div class="cluster">
      {offered && (updatable || !installed) && (
        <button
          type="button"
          class="primary small"
          onClick={() => onPropose({ action, version: offered.version, grants: offered.permissions })}
        >
          {installed ? 'Update' : 'Install'}
        </button>
      )}
      {installed?.previousVersion && (
        <button type="button" class="small" onClick={() => onPropose({ action: 'rollback' })}>
          Roll back
        </button>
      )}
      {installed && (
        <button type="button" class="small" onClick={() => onPropose({ action: 'uninstall' })}>
          Uninstall
        </button>
      )}
    </div>
  );
}

export function MarketCard({ app, onPropose }: Props): VNode {
  const { id, name, description, offered, installed, updatable } = app;
  const { version = '', permissions = [] } = installed ?? offered ?? {};
  const needs = permissions.length > 0 ? counted(permissions.length, 'permission') : 'no permissions';
  const unsigned = installed?.signed === false;
  const title = <Text>{name}</Text>;
  return (
    <li class="card market-card">
      <div class="row">
        <Avatar appId={id} />
        <div class="grow">
          <strong>{installed ? <a href={path`#/apps/${id}`}>{title}</a> : title}</strong>
          <p class="muted fine">
            <Text>{`${id} ${version}`}</Text> · {needs}
          </p>
        </div>
      </div>
      <p class="muted summary-text">
        <Text lines>{description}</Text>
      </p>
      {(updatable || unsigned) && (
        <p class="cluster">
          {unsigned && <Badge text="Unsigned" tone="warn" />}
          {updatable && <Badge text={`${offered?.version} is available`} tone="busy" />}
        </p>
      )}
      <Changes app={app} onPropose={onPropose} />
    </li>
  );
}
