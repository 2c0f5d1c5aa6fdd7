import type { VNode } from 'preact';
import type { DataChoice, DataQuestion } from '../../services/packages/index.js';
import { Notice, Text } from '../parts/index.js';

const CHOICES: [DataChoice, string][] = [
  ['keep', 'Give the data to this package'],
  ['delete', 'Delete the data for good'],
];

interface Props {
  question: DataQuestion;
  choice?: DataChoice;
  onChoose(choice: DataChoice): void;
}

/** Neither choice is made in advance: one gives data away, and the other destroys it. */
export function ForeignData({ question: { data, from, to }, choice, onChoose }: Props): VNode {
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
