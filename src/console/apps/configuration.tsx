import type { VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import { type AppConfiguration, type AppCredentialSlot, codeOf } from '../../sdk/index.js';
import type { AppConfigState } from '../../services/configuration/index.js';
import { type Drafts, draftOf, type Field, FieldInput, fieldsOf, valuesOf } from '../forms/index.js';
import { Badge, type Label, Loaded, Problem, Text } from '../parts/index.js';
import { get, path, READ_ONCE, send, useAction, useResource } from '../state/index.js';

interface CredentialInputProps {
  slot: AppCredentialSlot;
  filled: boolean;
  /** As the API reads it: missing keeps the secret, and empty removes it. */
  change: string | undefined;
  onChange(change: string | undefined): void;
}

function stateOf({ slot, filled, change }: CredentialInputProps): Label {
  if (change === '') return { text: 'Removed when you save', tone: 'bad' };
  if (filled) return { text: 'Stored', tone: 'good' };
  return slot.required ? { text: 'Needed', tone: 'warn' } : { text: 'Not set', tone: 'plain' };
}

function CredentialInput(props: CredentialInputProps): VNode {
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

interface Props {
  appId: string;
  declared: AppConfiguration;
}

const addressOf = (appId: string): string => path`/apps/${appId}/configuration`;

function ConfigurationForm({ appId, declared, initial }: Props & { initial: AppConfigState }): VNode {
  const [saved, setSaved] = useState(initial);
  const [drafts, setDrafts] = useState<Drafts>(new Map());
  const [secrets, setSecrets] = useState<Record<string, string | undefined>>({});
  const [last, setLast] = useState<'saved' | 'reloaded'>();
  const { busy, error, run } = useAction();
  const fields = fieldsOf(declared, saved.values);
  const isEdited = drafts.size > 0 || Object.values(secrets).some((secret) => secret !== undefined);

  async function save(): Promise<void> {
    const change = {
      revision: saved.revision,
      values: valuesOf(fields, drafts, saved.values),
      credentials: secrets,
    };
    setSaved(await send<AppConfigState>('PUT', addressOf(appId), change));
    // What was typed while the save was on its way has not been saved.
    setDrafts((now) => new Map([...now].filter(([key, draft]) => draft !== drafts.get(key))));
    setSecrets((now) =>
      Object.fromEntries(Object.entries(now).filter(([id, secret]) => secret !== secrets[id])),
    );
    setLast('saved');
  }

  async function reload(): Promise<void> {
    setSaved(await get<AppConfigState>(addressOf(appId)));
    setLast('reloaded');
  }

  function noteOn({ key }: Field): string | undefined {
    if (saved.fixed.includes(key)) return 'Fixed by the config file.';
    if (last !== 'reloaded' || !drafts.has(key)) return undefined;
    return `Your edit replaces ${JSON.stringify(saved.values[key]) ?? 'nothing'}.`;
  }

  const submit = (event: Event): void => {
    event.preventDefault();
    run(save);
  };
  return (
    <form class="card form" aria-label="Configuration" onSubmit={submit}>
      {fields.map((field) => (
        <FieldInput
          key={field.key}
          field={field}
          draft={drafts.get(field.key) ?? draftOf(field, saved.values)}
          readOnly={saved.fixed.includes(field.key)}
          note={noteOn(field)}
          onChange={(draft) => setDrafts((others) => new Map(others).set(field.key, draft))}
        />
      ))}
      {declared.credentialSlots?.map((slot) => (
        <CredentialInput
          key={slot.id}
          slot={slot}
          filled={saved.credentials[slot.id] === true}
          change={secrets[slot.id]}
          onChange={(change) => setSecrets((others) => ({ ...others, [slot.id]: change }))}
        />
      ))}
      <Problem error={error}>
        {codeOf(error) === 'STALE_CONFIGURATION' && (
          <button type="button" class="small" onClick={() => run(reload)}>
            Load it and keep my edits
          </button>
        )}
      </Problem>
      <div class="cluster">
        <button type="submit" class="primary" disabled={busy || !isEdited}>
          Save
        </button>
        <span class="muted fine" role="status">
          {last === 'saved' && !isEdited && 'Saved.'}
          {last !== 'reloaded' && isEdited && 'Not saved yet.'}
          {last === 'reloaded' && 'The latest is loaded, with your edits on top.'}
        </span>
      </div>
    </form>
  );
}

/** Read once: a save names the revision that the person was looking at. */
export function Configuration(props: Props): VNode {
  const state = useResource<AppConfigState>(addressOf(props.appId), READ_ONCE);
  return <Loaded from={state}>{(initial) => <ConfigurationForm {...props} initial={initial} />}</Loaded>;
}
