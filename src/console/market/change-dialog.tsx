import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { IMAGE_PERMISSION } from '../../sdk/index.js';
import type { MarketChange } from '../../server/index.js';
import type { DataChoice, DataQuestion, MarketEntry } from '../../services/packages/index.js';
import { useInputDelay } from '../inbox/index.js';
import { Badge, Dialog, Facts, Notice, Problem, Text } from '../parts/index.js';
import { path, send, useAction } from '../state/index.js';

const CHOICES: [DataChoice, string][] = [
  ['keep', 'Give the data to this package'],
  ['delete', 'Delete the data for good'],
];

interface ForeignDataProps {
  question: DataQuestion;
  choice?: DataChoice;
  onChoose(choice: DataChoice): void;
}

/** Neither choice is made in advance: one gives data away, and the other destroys it. */
function ForeignData({ question: { data, from, to }, choice, onChoose }: ForeignDataProps): VNode {
  return (
    <>
      <Notice>
        <strong>This id has data from another source: {data}.</strong>
        <p>
          <Text>{`The data is from ${from}. This package is from ${to}.`}</Text>
        </p>
      </Notice>
      <div role="radiogroup" aria-label="What happens to the data" class="card rows">
        {CHOICES.map(([value, label]) => (
          <label key={value} class="row">
            <input type="radio" name="data" checked={choice === value} onChange={() => onChoose(value)} />
            {label}
          </label>
        ))}
      </div>
    </>
  );
}

interface PermissionsProps {
  wanted: string[];
  /** What the installed version has, so that an update's additions stand out. */
  held?: string[];
}

function Permissions({ wanted, held }: PermissionsProps): VNode {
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

/** The app as it was when the dialog opened: what is sent is what was shown. */
export interface Proposal {
  app: MarketEntry;
  change: MarketChange;
}

const VERBS = { install: 'Install', update: 'Update', rollback: 'Roll back', uninstall: 'Uninstall' };

const CONSEQUENCES = {
  install:
    'Your agents can call it, and it can keep data of its own. None of its code runs in the gateway; its page runs in a sandbox.',
  update: 'The present version is kept, so you can roll back.',
  rollback:
    'It gets back the permissions that you gave that version. Its data is not rolled back, and a second rollback undoes this one.',
  uninstall:
    'Agents can no longer call it, and its remembered decisions end. Its data is kept, and comes back if you install it again from the same source.',
};

function versionsOf({ app: { installed }, change }: Proposal): string {
  const earlier = change.action === 'rollback' ? installed?.previousVersion : undefined;
  return [installed?.version, 'version' in change ? change.version : earlier].filter(Boolean).join(' → ');
}

function questionOf({ app: { foreignData }, change }: Proposal): DataQuestion | undefined {
  if (change.action === 'uninstall') return undefined;
  return change.action === 'rollback' ? foreignData?.previous : foreignData?.offered;
}

interface Props extends Proposal {
  /** After a failure too, which often means that the list is out of date. */
  onTried(): void;
  onClose(): void;
}

export function ChangeDialog({ app, change, onTried, onClose }: Props): VNode {
  const { busy, error, run } = useAction();
  const question = questionOf({ app, change });
  const [data, setData] = useState<DataChoice>();
  const ready = useInputDelay(app.id) && !busy && (!question || data !== undefined);
  const verb = VERBS[change.action];
  const asksMore =
    'grants' in change && change.grants.some((one) => !app.installed?.permissions.includes(one));
  async function apply(): Promise<void> {
    await send('POST', path`/market/${app.id}`, { ...change, data }).finally(onTried);
    onClose();
  }
  const footer = (
    <div class="bar">
      <button type="button" onClick={onClose}>
        Cancel
      </button>
      <button
        type="button"
        class={change.action === 'uninstall' || data === 'delete' ? 'danger' : 'primary'}
        aria-disabled={!ready}
        onClick={() => ready && run(apply)}
      >
        {asksMore ? `Allow and ${change.action}` : verb}
      </button>
    </div>
  );
  return (
    <Dialog title={`${verb} this app?`} footer={footer} onClose={onClose}>
      <Facts of={{ App: app.name, Id: app.id, Version: versionsOf({ app, change }) }} />
      {'grants' in change && <Permissions wanted={change.grants} held={app.installed?.permissions} />}
      {question && <ForeignData question={question} choice={data} onChoose={setData} />}
      <p class="muted">{CONSEQUENCES[change.action]}</p>
      <Problem error={error} />
    </Dialog>
  );
}
