import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AuditRecord } from '../../services/history/index.js';
import {
  ArgumentsLine,
  Badge,
  CallName,
  duration,
  exactTime,
  Facts,
  kindOf,
  requesterOf,
  shortTime,
  Text,
  type Tone,
  whoAsked,
} from '../parts/index.js';
import { path } from '../state/index.js';
import { Value } from '../values/index.js';
import { EVENTS } from './events.js';

function toneOf(outcome: string): Tone {
  if (outcome === 'success') return 'good';
  return /^[A-Z]/.test(outcome) ? 'bad' : 'plain'; // error codes are in capitals
}

export function AuditRow({ row }: { row: AuditRecord }): VNode {
  const { at, event, appId, capabilityId, outcome, client, approver, durationMs, taskId } = row;
  const [isOpen, setOpen] = useState(false);
  const took = durationMs === null ? null : duration(durationMs);
  // A token's row has its name in place of a capability, and "*" for all that a person holds.
  const isToken = event === 'token';
  const subject = isToken ? (
    <span class="call-name">
      <Text>{capabilityId === '*' ? `All of ${row.requester}` : capabilityId}</Text>
    </span>
  ) : (
    <CallName appId={appId} capabilityId={capabilityId} />
  );
  return (
    <li>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary class="row audit-row">
          <time class="muted fine" dateTime={at}>
            {shortTime(at)}
          </time>
          <span class="audit-event">{EVENTS[event]}</span>
          {subject}
          <span class="audit-who muted fine">
            <Text>{approver ?? (row.callerKind || client ? whoAsked(row) : requesterOf(row)) ?? ''}</Text>
          </span>
          <span class="audit-outcome">{outcome && <Badge text={outcome} tone={toneOf(outcome)} />}</span>
          <span class="audit-took muted fine">{took}</span>
          <ArgumentsLine of={row.arguments} />
        </summary>
        <div class="unfolded">
          <Facts
            of={{
              Time: exactTime(at),
              [isToken ? 'Token' : 'Call']: subject,
              Outcome: outcome,
              [isToken ? 'Holder' : 'Requester']: requesterOf(row),
              Client: client,
              Kind: kindOf(row),
              Project: row.project,
              Approver: approver,
              Rule: row.rule,
              Duration: took,
              Task: taskId && <a href={path`#/tasks/${taskId}`}>{taskId}</a>,
              Digest: row.digest,
              Account: row.account,
            }}
          />
          {isOpen && row.arguments && <Value of={row.arguments} label="Arguments" />}
        </div>
      </details>
    </li>
  );
}
