import type { VNode } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { summarizeArguments } from '../../review/index.js';
import { visibleLine } from '../../sdk/index.js';
import { Badge, CallName, Text, TimeLeft, whoAsked } from '../parts/index.js';
import { path, useInView } from '../state/index.js';
import { labelOf, useTask } from '../tasks/index.js';
import type { Entry } from './entries.js';
import { useRequest } from './requests.js';

interface Props {
  entry: Entry;
  focused: boolean;
  selected: boolean;
  selectable: boolean;
  onToggle(): void;
}

export function RequestRow({ entry, focused, selected, selectable, onToggle }: Props): VNode {
  const { id, appId, capabilityId, paid, waits, expiresAt } = entry;
  const [row, seen] = useInView<HTMLLIElement>();
  const request = useRequest(seen ? entry : undefined).data;
  const task = useTask(seen && !waits ? id : undefined, request?.payload).data;
  const payload = request?.payload ?? task?.payload;
  const preview = useMemo(() => (payload ? summarizeArguments(payload) : ''), [payload]);
  useLayoutEffect(() => {
    if (focused) row.current?.scrollIntoView({ block: 'nearest' });
  }, [focused, row]);
  return (
    <li ref={row} class={waits ? 'request-row' : 'request-row decided'}>
      <label>
        <input
          type="checkbox"
          aria-label={`Select ${visibleLine(`${appId}/${capabilityId}`)}`}
          checked={selected}
          disabled={!selected && !(waits && selectable)}
          onChange={onToggle}
        />
      </label>
      <a href={path`#/review/${id}`} aria-current={focused}>
        <span class="spread">
          <CallName appId={appId} capabilityId={capabilityId} />
          {task ? <Badge {...labelOf(task)} /> : paid && <Badge text="Paid" tone="warn" />}
        </span>
        <span class="preview">
          <Text>{preview}</Text>
        </span>
        <span class="spread muted fine">
          <Text>{whoAsked(entry)}</Text>
          {waits && <TimeLeft until={expiresAt} />}
        </span>
      </a>
    </li>
  );
}
