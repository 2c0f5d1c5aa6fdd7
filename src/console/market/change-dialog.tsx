import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { MarketChange } from '../../server/index.js';
import type { DataChoice, DataQuestion, MarketEntry } from '../../services/packages/index.js';
import { useArmed } from '../inbox/index.js';
import { Dialog, Facts, Problem } from '../parts/index.js';
import { path, send, useAction } from '../state/index.js';
import { ForeignData } from './foreign-data.js';
import { Permissions } from './permissions.js';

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
  const ready = useArmed(app.id) && !busy && (!question || data !== undefined);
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
