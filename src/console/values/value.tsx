import { createContext, type VNode } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import { isContainer, isJsonObject, type JsonObject, type JsonValue } from '../../sdk/index.js';
import { counted, Picture, Scroller, Text } from '../parts/index.js';
import { path } from '../state/index.js';
import { LongText } from './long-text.js';
import { RecordTable } from './record-table.js';
import { useReveal } from './reveal.js';
import { budgetFor, columnsOf, hasParts, imageDigestOf } from './shapes.js';

const ONE_LINE = 140;

/** A string is always quoted or boxed, and nothing else ever is. */
function Scalar({ value }: { value: JsonValue }): VNode {
  if (typeof value !== 'string') {
    if (!isContainer(value)) return <span class="literal">{String(value)}</span>;
    return <span class="nothing">{Array.isArray(value) ? 'empty list' : 'no fields'}</span>;
  }
  if (value.length > ONE_LINE || value.includes('\n')) {
    return (
      <div class="long-string">
        <LongText text={value} />
      </div>
    );
  }
  return (
    <span class={/^[0-9a-f]{32,}$/.test(value) ? 'string hash' : 'string'}>
      <Text lines>{value}</Text>
    </span>
  );
}

/** The request whose payload is being drawn, if it is one. */
const RequestId = createContext<string | undefined>(undefined);

function ReferenceImage({ sha256 }: { sha256: string }): VNode | null {
  const id = useContext(RequestId);
  const [large, setLarge] = useState(false);
  if (!id) return null;
  return (
    <button
      type="button"
      class="reference"
      aria-label="Enlarge the reference image"
      aria-pressed={large}
      onClick={() => setLarge(!large)}
    >
      <Picture address={path`/approvals/${id}/images/${sha256}`} alt="Reference" />
    </button>
  );
}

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
    <Scroller label={label} class="card value">
      <RequestId.Provider value={requestId}>{drawn}</RequestId.Provider>
    </Scroller>
  );
}
