import type { VNode } from 'preact';
import { IMAGE_PERMISSION } from '../../sdk/index.js';
import { Badge, Text } from '../parts/index.js';

interface Props {
  wanted: string[];
  /** What the installed version has, so that an update's additions stand out. */
  held?: string[];
}

export function Permissions({ wanted, held }: Props): VNode {
  if (wanted.length === 0) return <p>It asks for no permissions.</p>;
  return (
    <ul class="card rows" aria-label="Permissions">
      {[...new Set(wanted)].map((permission) => (
        <li key={permission} class="row">
          <div class="grow">
            <p>
              {permission === IMAGE_PERMISSION
                ? 'Generate images with your provider, which may cost money. Your approval rules apply.'
                : 'Unknown to this gateway, so it grants nothing.'}
            </p>
            <code class="muted">
              <Text>{permission}</Text>
            </code>
          </div>
          {held && !held.includes(permission) && <Badge text="New" tone="warn" />}
        </li>
      ))}
    </ul>
  );
}
