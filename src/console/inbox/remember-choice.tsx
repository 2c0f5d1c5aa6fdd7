import type { VNode } from 'preact';
import type { Remember } from '../../host/index.js';
import { visibleLine } from '../../sdk/index.js';
import type { DescribedRequest } from '../../server/index.js';
import { Text } from '../parts/index.js';

interface Props {
  request: DescribedRequest;
  value?: Remember;
  onChange(choice: Remember | undefined): void;
}

/** The narrow rule is offered in full, as a closed list would hide it, and cut off its end. */
export function RememberChoice({ request, value, onChange }: Props): VNode {
  const { remember, choices, narrowRule } = request;
  const narrow = narrowRule && remember.find((choice) => choice.startsWith('always-'));
  return (
    <>
      {narrow && (
        <label class="offer">
          <input
            type="checkbox"
            checked={value === narrow}
            onChange={() => onChange(value === narrow ? undefined : narrow)}
          />
          <Text>{String(choices[narrow])}</Text>
        </label>
      )}
      <select
        class="bar-start"
        aria-label="Remember the approval"
        value={value ?? ''}
        onChange={({ currentTarget }) => onChange(remember.find((choice) => choice === currentTarget.value))}
      >
        <option value="">Just this once</option>
        {remember.map((choice) => (
          <option key={choice} value={choice}>
            {choice === narrow ? 'Always, as offered above' : visibleLine(String(choices[choice]))}
          </option>
        ))}
      </select>
    </>
  );
}
