import type { VNode } from 'preact';
import type { MarketChange } from '../../server/index.js';
import type { MarketEntry } from '../../services/packages/index.js';
import { Avatar, Badge, counted, Text } from '../parts/index.js';
import { path } from '../state/index.js';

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
