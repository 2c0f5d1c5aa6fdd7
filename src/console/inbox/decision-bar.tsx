import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApprovalRequest, Remember } from '../../host/index.js';
import { Problem } from '../parts/index.js';
import { useAction, useShortcuts } from '../state/index.js';
import type { Folds } from '../values/index.js';
import { ApproveButton } from './approve-button.js';
import { useArmed } from './armed.js';
import { DenyForm } from './deny-form.js';
import { isForGood } from './reasons.js';
import { decide, type Verdict } from './requests.js';

const REMEMBER: Record<Remember, string> = {
  'capability-15m': 'Allow this capability for 15 minutes',
  'app-15m': 'Allow the whole app for 15 minutes',
  always: 'Always allow this capability',
};

interface Props {
  request: ApprovalRequest;
  folds: Folds;
  denyOnly: boolean;
}

function noteOn({ request, denyOnly }: Props): string {
  if (denyOnly) return 'It waits for someone else.';
  return isForGood(request) ? 'It lasts until you revoke it.' : 'It runs once, exactly as shown.';
}

export function DecisionBar(props: Props): VNode {
  const { request, folds, denyOnly } = props;
  const [remember, setRemember] = useState<Remember>();
  const [denying, setDenying] = useState(false);
  const [sent, setSent] = useState(false);
  const { busy, error, run } = useAction();
  const armed = useArmed(request.digest);
  const choices = denyOnly ? [] : request.remember;
  const submit = (verdict: Verdict): Promise<void> =>
    run(() => decide(request, verdict).then(() => setSent(true)));
  useShortcuts({
    d: () => armed && setDenying(true),
    r: () => armed && setRemember(choices[remember ? choices.indexOf(remember) + 1 : 0]),
  });
  return (
    <>
      <Problem error={error} />
      {denying ? (
        <DenyForm
          busy={busy || sent}
          onDeny={(reason) => submit({ decision: 'deny', reason })}
          onBack={() => setDenying(false)}
        />
      ) : (
        <div class="bar">
          {choices.length > 0 ? (
            <select
              class="bar-start"
              aria-label="Remember the approval"
              value={remember ?? ''}
              onChange={({ currentTarget }) =>
                setRemember(choices.find((choice) => choice === currentTarget.value))
              }
            >
              <option value="">Just this once</option>
              {choices.map((choice) => (
                <option key={choice} value={choice}>
                  {REMEMBER[choice]}
                </option>
              ))}
            </select>
          ) : (
            <span class="bar-start muted fine">{noteOn(props)}</span>
          )}
          <button type="button" aria-keyshortcuts="d" onClick={() => setDenying(true)}>
            Deny…
          </button>
          {!denyOnly && (
            <ApproveButton
              subject={request.digest}
              label="Approve"
              folds={folds}
              disabled={busy || sent}
              onApprove={() => submit({ decision: 'approve', remember })}
            />
          )}
        </div>
      )}
    </>
  );
}
