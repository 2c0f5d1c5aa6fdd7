import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import { Text } from '../parts/index.js';
import type { FieldProps } from './fields.js';

/** A key such as `tool:call` says little, so without a title the description leads. */
export function SwitchInput({
  field: { key, label, description },
  draft,
  readOnly,
  note,
  onChange,
}: FieldProps): VNode {
  const id = useId();
  const [lead, hint] = label === key && description ? [description, key] : [label, description];
  const isOn = draft === 'true';
  return (
    <div class="field switch">
      <input
        id={id}
        type="checkbox"
        role="switch"
        checked={isOn}
        aria-checked={isOn}
        aria-describedby={`${id}-hint`}
        disabled={readOnly}
        onChange={({ currentTarget }) => onChange(String(currentTarget.checked))}
      />
      <label for={id}>
        <Text>{lead}</Text>
      </label>
      <p id={`${id}-hint`} class="muted fine">
        <Text lines>{hint ?? ''}</Text> <Text>{note ?? ''}</Text>
      </p>
    </div>
  );
}
