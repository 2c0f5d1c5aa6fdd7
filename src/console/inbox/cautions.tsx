import type { VNode } from 'preact';
import type { ApprovalSummary } from '../../host/index.js';
import { Ago, Notice, Text } from '../parts/index.js';
import { path } from '../state/index.js';
import { Value } from '../values/index.js';
import { OvertakesNotice, WaitsAgainNotice } from './order.js';
import { storesRule } from './reasons.js';
import type { FetchedRequest } from './requests.js';

const GONE = 'The process that took this call is gone';

const RUNNER_NOTES: Record<ApprovalSummary['runner'], string | undefined> = {
  original: undefined,
  adopted: `${GONE}. Another one with the same app will run it.`,
  here: `${GONE}. The one that serves this console will run it.`,
  none: `${GONE}, and nothing that runs now has the same app and configuration. Start it again first: an approval lasts 60 s.`,
};

const EARLIER = new Map([
  ['success', 'It ran, and approving this runs it again.'],
  ['DENIED', 'It was denied.'],
  ['EXPIRED', 'Nobody decided in time.'],
  ['OUTCOME_UNKNOWN', 'Its outcome is unknown: it may have had its effect.'],
]);

/** `entry` comes from the stream, as these parts of it change while the digest stays. */
export function Cautions({
  request,
  entry: { runner, second, freshProcess, waitsAgain },
  batch,
}: {
  request: FetchedRequest;
  entry: ApprovalSummary;
  batch?: string[];
}): VNode {
  const { changes, earlier } = request;
  return (
    <>
      {second === 'another' && (
        <Notice>
          <strong>Someone else must approve this.</strong> A rule wants a person other than the requester,
          signed in under their own name. You can still deny it.
        </Notice>
      )}
      {storesRule(request) && (
        <Notice>
          <strong>This asks for a lasting permission.</strong> The capability below would run without asking,
          until you revoke that under Apps.
        </Notice>
      )}
      {changes && (
        <Notice>
          <strong>This tool has changed since you allowed it.</strong>
          {changes.map(({ path: place, ...change }) => (
            <div key={place} class="change">
              <p class="mono">
                <Text>{place}</Text>
                {change.before === undefined && ' was added'}
                {change.after === undefined && ' was removed'}
              </p>
              <Value of={change} label="Change" />
            </div>
          ))}
        </Notice>
      )}
      {earlier && (
        <Notice>
          <a href={path`#/tasks/${earlier.taskId}`}>The same call</a> was made <Ago at={earlier.updatedAt} />.{' '}
          <Text>{EARLIER.get(earlier.outcome) ?? `Its outcome: ${earlier.outcome}.`}</Text>
        </Notice>
      )}
      {waitsAgain && <WaitsAgainNotice why={waitsAgain} />}
      <OvertakesNotice request={request} batch={batch} />
      {RUNNER_NOTES[runner] && (
        <Notice>
          {RUNNER_NOTES[runner]}{' '}
          {freshProcess && (
            <strong>It runs in a fresh process of the server, without what its caller had open there.</strong>
          )}
        </Notice>
      )}
    </>
  );
}
