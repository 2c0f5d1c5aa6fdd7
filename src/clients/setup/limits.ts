import { matches } from '../../rules/index.js';
import { toAppId } from '../../sdk/index.js';
import { permissionName } from '../claude-code-settings.js';
import type { ConfigFile } from '../config-file.js';
import type { ClientEntry, ToolLimit } from '../entries.js';

/** A client's entry, and its name in our config. */
export interface Placed {
  entry: ClientEntry;
  name: string;
}

export type Rule = [pattern: string, value: ToolLimit['value']];

/** The rules that hold a server to its client's limits. */
export const rulesFor = ({ entry, name }: Placed): Rule[] =>
  (entry.limits ?? []).map(({ tools, value }) => [`${toAppId(name)}/${tools}`, value]);

/**
 * Exact rules for the tools that those patterns leave too free: Claude Code spells `a.b` as `a_b`, and an `allow` in
 * our config may be an exception to an `ask`.
 */
export function rulesForTools({ entry, name }: Placed, tools: { id: string; permission?: string }[]): Rule[] {
  return tools.flatMap(({ id, permission }) =>
    (entry.limits ?? [])
      .filter((limit) => matches(limit.tools, id) || matches(limit.tools, permissionName(id)))
      .filter(({ tools, value }) => !matches(tools, id) || (value === 'ask' && permission === 'allow'))
      .map(({ value }): Rule => [`${toAppId(name)}/${id}`, value]),
  );
}

/** Whether the config has no rule of that pattern, or a milder one. */
export function lacksRule(config: ConfigFile, [pattern, value]: Rule): boolean {
  const present = config.get(['rules', pattern]);
  return value === 'deny' ? present !== 'deny' : present === undefined || present === 'allow';
}

/** Never makes a rule milder. Returns a line for each rule that it wrote. */
export function addRules(config: ConfigFile, rules: Rule[]): string[] {
  const lines: string[] = [];
  for (const rule of rules) {
    if (!lacksRule(config, rule)) continue;
    const [pattern, value] = rule;
    config.set(['rules', pattern], value);
    lines.push(`Its client's limit is now the rule "${pattern}": "${value}", which holds for every client.`);
  }
  return lines;
}
