import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import type { AppCredentialSlot } from '../../sdk/index.js';
import { Badge, type Label, Text } from '../parts/index.js';

interface Props {
  slot: AppCredentialSlot;
  filled: boolean;
  /** As the API reads it: missing keeps the secret, and empty removes it. */
  change: string | undefined;
  onChange(change: string | undefined): void;
}

function stateOf({ slot, filled, change }: Props): Label {
  if (change === '') return { text: 'Removed when you save', tone: 'bad' };
  if (filled) return { text: 'Stored', tone: 'good' };
  return slot.required ? { text: 'Needed', tone: 'warn' } : { text: 'Not set', tone: 'plain' };
}

export function CredentialInput(props: Props): VNode {
  const { slot, filled, change, onChange } = props;
  const id = useId();
  const removing = change === '';
  return (
    <div class="field">
      <div class="cluster">
        <label for={id}>
          <Text>{slot.label}</Text>
        </label>
        <Badge {...stateOf(props)} />
      </div>
      <div class="input-group">
        <input
          id={id}
          type="password"
          autocomplete="new-password"
          disabled={removing}
          placeholder={filled && !removing ? 'Leave blank to keep it' : ''}
          value={change ?? ''}
          onInput={(event) => onChange(event.currentTarget.value || undefined)}
        />
        {filled && (
          <button type="button" onClick={() => onChange(removing ? undefined : '')}>
            {removing ? 'Keep' : 'Remove'}
          </button>
        )}
      </div>
    </div>
  );
}
