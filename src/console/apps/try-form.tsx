import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import {
  type AppCapability,
  type AppReply,
  assertPayload,
  inertJson,
  type JsonObject,
} from '../../sdk/index.js';
import {
  type Drafts,
  draftOf,
  type Field,
  FieldInput,
  fieldsOf,
  parseTyped,
  valuesOf,
} from '../forms/index.js';
import { Notice, Problem } from '../parts/index.js';
import { path, send, useAction } from '../state/index.js';
import { Reply } from '../tasks/index.js';

const WHOLE: Field = {
  key: '',
  label: 'Parameters',
  kind: 'json',
  required: false,
  keepsEmpty: false,
  choices: [],
};

function Answer({ reply }: { reply: AppReply }): VNode {
  const { status, runId } = reply;
  if (runId && status === 'needs-approval') {
    return (
      <Notice>
        This call waits for approval. <a href={path`#/review/${runId}`}>Review it</a>
      </Notice>
    );
  }
  if (runId && status === 'processing') {
    return (
      <Notice>
        This call is still running. <a href={path`#/tasks/${runId}`}>Follow it</a>
      </Notice>
    );
  }
  return <Reply reply={reply} />;
}

export function TryForm({
  appId,
  capability: { id, inputSchema },
}: {
  appId: string;
  capability: AppCapability;
}): VNode {
  const [base, setBase] = useState<JsonObject>({});
  const [drafts, setDrafts] = useState<Drafts>(new Map());
  const [json, setJson] = useState(inputSchema.properties ? undefined : '{}');
  const [reply, setReply] = useState<AppReply>();
  const { busy, error, run } = useAction();
  const fields = useMemo(() => fieldsOf({ schema: inputSchema }, base), [inputSchema, base]);

  function parameters(): JsonObject {
    if (json === undefined) return valuesOf(fields, drafts, base);
    const parsed = parseTyped(json, 'The text');
    assertPayload(parsed, 'The parameters');
    return parsed;
  }

  async function switchEditor(): Promise<void> {
    const current = parameters();
    setBase(current);
    setDrafts(new Map());
    setJson(json === undefined ? inertJson(current, 2) : undefined);
  }

  const submit = (event: Event): void => {
    event.preventDefault();
    setReply(undefined);
    run(async () =>
      setReply(await send<AppReply>('POST', path`/apps/${appId}/calls`, { id, parameters: parameters() })),
    );
  };
  return (
    <form class="form" onSubmit={submit}>
      {json === undefined ? (
        fields.map((field) => (
          <FieldInput
            key={field.key}
            field={field}
            draft={drafts.get(field.key) ?? draftOf(field, base)}
            onChange={(draft) => setDrafts((others) => new Map(others).set(field.key, draft))}
          />
        ))
      ) : (
        <FieldInput field={WHOLE} draft={json} onChange={setJson} />
      )}
      <div class="cluster">
        <button type="submit" class="primary" disabled={busy}>
          {busy ? 'Running…' : 'Try it'}
        </button>
        <button type="button" class="quiet" onClick={() => run(switchEditor)}>
          {json === undefined ? 'Edit as JSON' : 'Edit as a form'}
        </button>
      </div>
      <Problem error={error} />
      <div role="status">{reply && <Answer reply={reply} />}</div>
    </form>
  );
}
