import { createContext, type VNode } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import { blockOf, Differ, type Field, fieldsOf, hasParts, isLongText } from '../../review/index.js';
import { isContainer, isJsonObject, type JsonObject, type JsonValue } from '../../sdk/index.js';
import { counted, Picture, Scroller, Text } from '../parts/index.js';
import { path } from '../state/index.js';
import { BlockView, PayloadDiffer } from './block-view.js';
import { LongText } from './long-text.js';
import { Prose } from './pieces.js';
import { RecordTable } from './record-table.js';
import { useReveal } from './reveal.js';
import { budgetFor, columnsOf, imageDigestOf } from './shapes.js';

/** A string is always quoted or boxed, and nothing else ever is. */
function Scalar({ value, name }: { value: JsonValue; name: string }): VNode {
  const block = useMemo(() => blockOf(name, value), [name, value]);
  if (block) return <BlockView block={block} />;
  if (typeof value !== 'string') {
    if (!isContainer(value)) return <span class="literal">{String(value)}</span>;
    return <span class="nothing">{Array.isArray(value) ? 'empty list' : 'no fields'}</span>;
  }
  if (isLongText(value)) {
    return (
      <div class="long-string">
        <LongText text={value} />
      </div>
    );
  }
  return (
    <span class={/^[0-9a-f]{32,}$/.test(value) ? 'string hash' : 'string'}>
      <Prose text={value} />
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

function Key({ name }: { name: string }): VNode {
  return name ? <Text>{name}</Text> : <span class="nothing">empty key</span>;
}

function FieldRow({ field, budget }: { field: Field; budget: number }): VNode {
  const { key } = field;
  if ('value' in field) {
    const { value } = field;
    const nested = hasParts(value);
    return (
      <div class={nested ? 'nested' : undefined}>
        <dt>
          <Key name={key} />
          {nested && Array.isArray(value) && <span class="count">{counted(value.length, 'item')}</span>}
        </dt>
        <dd>{draw(value, budget, key)}</dd>
      </div>
    );
  }
  const { block, newKey = '' } = field;
  return (
    <div class="wide">
      {block.form === 'edit' ? (
        <dt>
          <span class="edit-key">
            − <Key name={key} />
          </span>
          <span class="edit-key">
            + <Key name={newKey} />
          </span>
          {block.before === block.after && <span class="count">the same</span>}
        </dt>
      ) : (
        <dt>
          <Key name={key} />
        </dt>
      )}
      <dd>
        <BlockView block={block} />
      </dd>
    </div>
  );
}

function Fields({ record, budget }: { record: JsonObject; budget: number }): VNode {
  const fields = useMemo(() => fieldsOf(record), [record]);
  const [shown, share, reveal] = useParts(fields.length, budget, 'field');
  const image = imageDigestOf(record);
  return (
    <>
      {image && <ReferenceImage sha256={image} />}
      <dl class="fields">
        {fields.slice(0, shown).map((field) => (
          <FieldRow key={field.key} field={field} budget={share} />
        ))}
      </dl>
      {reveal}
    </>
  );
}

function Items({ items, budget, name }: { items: JsonValue[]; budget: number; name: string }): VNode {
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
            <div class="item-value">{draw(item, share, name)}</div>
          </li>
        ))}
      </ol>
      {reveal}
    </>
  );
}

function draw(value: JsonValue, budget: number, key = ''): VNode {
  if (Array.isArray(value) && value.length > 0) return <Items items={value} budget={budget} name={key} />;
  if (isJsonObject(value) && hasParts(value)) return <Fields record={value} budget={budget} />;
  return <Scalar value={value} name={key} />;
}

interface Props {
  of: JsonValue;
  label: string;
  /** The request to fetch reference images from. */
  requestId?: string;
}

/** Any JSON value, whole, laid out for reading. */
export function Value({ of, label, requestId }: Props): VNode {
  const drawn = useMemo(
    () => <PayloadDiffer.Provider value={new Differ()}>{draw(of, budgetFor(of))}</PayloadDiffer.Provider>,
    [of],
  );
  return (
    <Scroller label={label} class="card value">
      <RequestId.Provider value={requestId}>{drawn}</RequestId.Provider>
    </Scroller>
  );
}
