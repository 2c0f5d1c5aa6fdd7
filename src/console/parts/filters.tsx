import type { VNode } from 'preact';
import { visibleLine } from '../../sdk/index.js';
import type { AppList } from '../../server/index.js';
import { go, READ_ONCE, route, useResource, withQuery } from '../state/index.js';

interface SearchBoxProps {
  label: string;
  value: string;
  onChange(value: string): void;
}

export function SearchBox({ label, value, onChange }: SearchBoxProps): VNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

interface Props {
  /** Its key in the address, so that a filtered page can be linked to. */
  name: string;
  label: string;
}

function useFilter(name: string): [string, (value: string) => void] {
  const { section, query } = route.value;
  const set = (value: string): void =>
    go(withQuery(`/${section}`, { ...query, [name]: value }), 'replaceState');
  return [query[name] ?? '', set];
}

/** `choices` are values with their labels; the empty value is the default. */
export function ChoiceFilter({ name, label, choices }: Props & { choices: [string, string][] }): VNode {
  const [value, set] = useFilter(name);
  const all = choices.some(([choice]) => choice === value) ? choices : [...choices, [value, value] as const];
  return (
    <select aria-label={label} value={value} onChange={(event) => set(event.currentTarget.value)}>
      {all.map(([choice, text]) => (
        <option key={choice} value={choice}>
          {visibleLine(text)}
        </option>
      ))}
    </select>
  );
}

export function TextFilter({ name, label }: Props): VNode {
  const [value, set] = useFilter(name);
  return <SearchBox label={label} value={value} onChange={(text) => set(text.trim())} />;
}

export function AppFilter(): VNode {
  const apps = useResource<AppList>('/apps', READ_ONCE).data?.apps ?? [];
  const choices = apps.map(({ id }): [string, string] => [id, id]);
  return <ChoiceFilter name="app" label="App" choices={[['', 'All apps'], ...choices]} />;
}
