import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { isJsonObject, type JsonObject, type JsonValue } from '../../sdk/index.js';
import { counted, Scroller, Text } from '../parts/index.js';
import { RecordTable } from './record-table.js';
import { ReferenceImage, RequestId } from './reference-image.js';
import { useReveal } from './reveal.js';
import { Scalar } from './scalar.js';
import { budgetFor, columnsOf, hasParts, imageDigestOf } from './shapes.js';

const FIRST_PARTS = 100;

/** Returns how many parts to draw, the budget of each, and the control for the rest. */
function useParts(total: number, budget: number, noun: string): [number, number, VNode | null] {
  const first = Math.min(FIRST_PARTS, total, Math.floor(budget));
  const [shown, reveal] = useReveal(total, first, noun);
  return [shown, budget / Math.max(1, first), reveal];
}

function Fields({ record, budget }: { record: JsonObject; budget: number }): VNode {
  // Plain values come first, so that a destination is not found only below ten thousand files.
  const entries = useMemo(() => {
    const all = Object.entries(record).map(([key, value]) => ({ key, value, nested: hasParts(value) }));
    return all.sort((one, other) => Number(one.nested) - Number(other.nested));
  }, [record]);
  const [shown, share, reveal] = useParts(entries.length, budget, 'field');
  const image = imageDigestOf(record);
  return (
    <>
      {image && <ReferenceImage sha256={image} />}
      <dl class="fields">
        {entries.slice(0, shown).map(({ key, value, nested }) => (
          <div key={key} class={nested ? 'nested' : undefined}>
            <dt>
              {key ? <Text>{key}</Text> : <span class="nothing">empty key</span>}
              {nested && Array.isArray(value) && <span class="count">{counted(value.length, 'item')}</span>}
            </dt>
            <dd>{draw(value, share)}</dd>
          </div>
        ))}
      </dl>
      {reveal}
    </>
  );
}

function Items({ items, budget }: { items: JsonValue[]; budget: number }): VNode {
  const columns = useMemo(() => columnsOf(items), [items]);
  const [shown, share, reveal] = useParts(items.length, budget, 'item');
  if (columns)
    return <RecordTable records={items as JsonObject[]} columns={columns} budget={budget} drawCell={draw} />;
  return (
    <>
      <ol class="items">
        {items.slice(0, shown).map((item, index) => (
          <li key={index}>
            <span class="position">{index + 1}</span>
            <div class="item-value">{draw(item, share)}</div>
          </li>
        ))}
      </ol>
      {reveal}
    </>
  );
}

function draw(value: JsonValue, budget: number): VNode {
  if (Array.isArray(value) && value.length > 0) return <Items items={value} budget={budget} />;
  if (isJsonObject(value) && hasParts(value)) return <Fields record={value} budget={budget} />;
  return <Scalar value={value} />;
}

interface Props {
  of: JsonValue;
  label: string;
  /** The request to fetch reference images from. */
  requestId?: string;
}

/** Any JSON value, whole, laid out for reading. */
export function Value({ of, label, requestId }: Props): VNode {
  const drawn = useMemo(() => draw(of, budgetFor(of)), [of]);
  return (
    <Scroller label={label} class="value">
      <RequestId.Provider value={requestId}>{drawn}</RequestId.Provider>
    </Scroller>
  );
}
