import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { inertJson, type JsonObject } from '../../sdk/index.js';
import { Scroller } from '../parts/index.js';
import { useShortcuts } from '../state/index.js';
import { LongText, Value } from '../values/index.js';
import type { FetchedRequest } from './requests.js';

function ExactPayload({ payload }: { payload: JsonObject }): VNode {
  const json = useMemo(() => inertJson(payload, 2), [payload]);
  return (
    <Scroller label="Exact payload" class="card value mono">
      <LongText text={json} />
    </Scroller>
  );
}

interface Props {
  payload: JsonObject;
  request?: FetchedRequest | null;
  scope: 'page' | 'dialog';
}

/** The payload laid out for reading, or as the JSON that the digest covers. */
export function Payload({ payload, request, scope }: Props): VNode {
  const [exact, setExact] = useState(false);
  const toggle = (): void => setExact(!exact);
  useShortcuts({ v: toggle }, scope);
  return (
    <section class="section">
      <div class="spread payload-head">
        <h2 class="eyebrow">Payload</h2>
        <button type="button" class="quiet small" aria-pressed={exact} aria-keyshortcuts="v" onClick={toggle}>
          Exact JSON
        </button>
      </div>
      {exact ? (
        <ExactPayload payload={payload} />
      ) : (
        <Value of={payload} label="Payload" requestId={request?.id} />
      )}
      {request && <p class="digest">Digest {request.digest}</p>}
    </section>
  );
}
