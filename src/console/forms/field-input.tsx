import type { TargetedEvent, VNode } from 'preact';
import { useId } from 'preact/hooks';
import { stringifyJson, visibleLine } from '../../sdk/index.js';
import { Text } from '../parts/index.js';
import type { FieldKind, FieldProps } from './fields.js';
import { SwitchInput } from './switch-input.js';

const FORMATS: Partial<Record<FieldKind, string>> = { lines: 'one a line', json: 'JSON', number: 'number' };

function Control({
  id,
  field: { kind, choices, placeholder, required },
  draft,
  readOnly,
  onChange,
}: FieldProps & { id: string }): VNode {
  const common = {
    id,
    value: draft,
    'aria-describedby': `${id}-hint`,
    'aria-required': required,
    onInput: (event: TargetedEvent<HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement>) =>
      onChange(event.currentTarget.value),
  };
  if (kind === 'choice') {
    return (
      <select {...common} disabled={readOnly}>
        <option value="">{required ? 'Choose…' : 'Default'}</option>
        {choices.map(({ value, label }) => (
          <option key={stringifyJson(value)} value={stringifyJson(value)}>
            {visibleLine(label)}
          </option>
        ))}
      </select>
    );
  }
  const typed = {
    ...common,
    readOnly,
    spellcheck: false,
    placeholder: placeholder && visibleLine(placeholder),
  };
  if (kind === 'line' || kind === 'number') return <input {...typed} autocomplete="off" />;
  return (
    <textarea
      {...typed}
      class={kind === 'text' ? undefined : 'mono'}
      rows={Math.min(12, draft.split('\n').length + (kind === 'text' ? 0 : 1))}
    />
  );
}

export function FieldInput(props: FieldProps): VNode {
  const id = useId();
  const { label, kind, required, description } = props.field;
  if (kind === 'switch') return <SwitchInput {...props} />;
  return (
    <div class="field">
      <div class="cluster">
        <label for={id}>
          <Text>{label}</Text>
        </label>
        <span class="muted fine">{[required && 'required', FORMATS[kind]].filter(Boolean).join(' · ')}</span>
      </div>
      <Control {...props} id={id} />
      <p id={`${id}-hint`} class="muted fine">
        <Text lines>{description ?? ''}</Text> <Text>{props.note ?? ''}</Text>
      </p>
    </div>
  );
}
