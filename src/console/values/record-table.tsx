import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { type JsonObject, type JsonValue, stringifyJson } from '../../sdk/index.js';
import { counted, numeral, Scroller, SearchBox, Text } from '../parts/index.js';
import { useStaysFolded } from './folds.js';
import { useReveal } from './reveal.js';

const FIRST_ROWS = 50;

interface Props {
  records: JsonObject[];
  columns: string[];
  budget: number;
  drawCell(value: JsonValue, budget: number): VNode;
}

function matching(records: JsonObject[], search: string): [number, JsonObject][] {
  const wanted = JSON.stringify(search.toLowerCase()).slice(1, -1);
  const all = [...records.entries()];
  return wanted
    ? all.filter(([, record]) => stringifyJson(Object.values(record)).toLowerCase().includes(wanted))
    : all;
}

export function RecordTable({ records, columns, budget, drawCell }: Props): VNode {
  const [search, setSearch] = useState('');
  const rows = useMemo(() => matching(records, search), [records, search]);
  const first = Math.min(FIRST_ROWS, records.length, Math.floor(budget));
  const [shown, reveal] = useReveal(rows.length, first, 'row');
  useStaysFolded(rows.length < records.length); // a search is no way around seeing the rest
  const cellBudget = budget / Math.max(1, first) / columns.length;
  return (
    <div class="records">
      {records.length > FIRST_ROWS && (
        <div class="records-search">
          <SearchBox label="Find in the rows" value={search} onChange={setSearch} />
          <span role="status">
            {search && `${numeral(rows.length)} of ${counted(records.length, 'row')}`}
          </span>
        </div>
      )}
      <Scroller label={`Table of ${counted(records.length, 'row')}`}>
        <table>
          <thead>
            <tr>
              <th class="position">#</th>
              {columns.map((column) => (
                <th key={column}>
                  <Text>{column}</Text>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, shown).map(([index, record]) => (
              <tr key={index}>
                <td class="position">{index + 1}</td>
                {columns.map((column) => (
                  <td key={column}>
                    {Object.hasOwn(record, column) ? (
                      drawCell(record[column] ?? null, cellBudget)
                    ) : (
                      <span class="nothing">absent</span>
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      {reveal}
    </div>
  );
}
