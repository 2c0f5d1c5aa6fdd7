import { homedir } from 'node:os';
import { dirname, isAbsolute, resolve } from 'node:path';
import type { JsonValue } from '../sdk/index.js';
import { compileClause } from './clause.js';
import { domainsOf } from './conditions/index.js';
import { isUnder } from './folders.js';
import { strictHostOf } from './host-names.js';
import { isPlainCommand } from './plain-command.js';
import type { Clause, Condition } from './schema.js';
import type { Situation } from './situation.js';

/** A narrow rule that would allow this call, and others like it. */
export interface NarrowRule {
  choice: (typeof NARROW_CHOICES)[number];
  clause: Clause;
}

export const NARROW_CHOICES = [
  'always-runs',
  'always-select',
  'always-domain',
  'always-host',
  'always-inside',
] as const;

// What a call writes, says or looks for. These differ from call to call, and do not change what is reached.
const CONTENT =
  /^(?:contents?|text|data|body|html|message|subject|title|edits|(?:old|new)_?(?:text|str|string)|diff|patch|pattern|exclude_?patterns|search|dry_?run|sort_?by)$/i;
const COMMAND = /^(?:command|cmd|command_?line|script)$/i;
const SQL = /^(?:sql|query|statement)$/i;

type Narrowed = [NarrowRule['choice'], Exclude<Condition, 'any'>];

/** The project if the paths are in it, or else their folders. Never all that a person has. */
function foldersOf(paths: string[], project: string | undefined): string[] | undefined {
  const folderFor = (path: string): string => (project && isUnder(project, path) ? project : dirname(path));
  const folders = [...new Set(paths.map((path) => folderFor(resolve(path))))];
  const isTooWide = folders.some((folder) => isUnder(folder, homedir()) || folder === dirname(folder));
  return isTooWide || folders.length > 3 ? undefined : folders;
}

async function narrow(
  argument: string,
  value: JsonValue,
  project: string | undefined,
): Promise<Narrowed | undefined> {
  const texts = [value].flat();
  if (CONTENT.test(argument) || texts.length === 0 || !texts.every((text) => typeof text === 'string'))
    return undefined;
  if (COMMAND.test(argument) && typeof value === 'string')
    return isPlainCommand(value) ? ['always-runs', { runs: value.trim() }] : undefined;
  if (SQL.test(argument) && texts.every((text) => /^\s*(?:select|with)\s/i.test(text)))
    return ['always-select', { statement: 'select' }];
  const folders = texts.every((text) => isAbsolute(text)) && foldersOf(texts, project);
  if (folders) return ['always-inside', { inside: folders }];
  if (texts.every((text) => strictHostOf(text)))
    return ['always-host', { host: [...new Set(texts.map((text) => new URL(text).host))] }];
  const domains = texts.every((text) => text.includes('@'))
    ? await Promise.all(texts.map(domainsOf))
    : [undefined];
  return domains.every((one) => one !== undefined)
    ? ['always-domain', { domain: [...new Set(domains.flat())] }]
    : undefined;
}

/** Whatever else the call has must stay as it is, since it could change what the call does. */
function conditionFor(argument: string, value: JsonValue, isCommand: boolean): Condition | undefined {
  if (!isCommand && CONTENT.test(argument)) return 'any';
  if (typeof value === 'number' && (!isCommand || /timeout/i.test(argument))) return 'any';
  return Array.isArray(value) && value.length !== 1 ? undefined : { equals: [value].flat() };
}

/**
 * The narrow rule to offer for a call, if there is one. `optional` names the tool's other arguments, of which later
 * calls may add those that only carry content.
 */
export async function narrowRuleFor(
  situation: Situation,
  optional: string[],
): Promise<NarrowRule | undefined> {
  const { payload, project } = situation;
  const entries = await Promise.all(
    Object.entries(payload).map(async ([name, value]) => ({
      name,
      value,
      narrowed: await narrow(name, value, project),
    })),
  );
  const choice = NARROW_CHOICES.find((one) => entries.some(({ narrowed }) => narrowed?.[0] === one));
  if (!choice) return undefined;
  const isCommand = choice === 'always-runs';
  // A command that could not be narrowed must not be allowed through the folder that it runs in.
  if (entries.some(({ name, narrowed }) => COMMAND.test(name) && !narrowed)) return undefined;
  const given = entries.map(
    ({ name, value, narrowed }) => [name, narrowed?.[1] ?? conditionFor(name, value, isCommand)] as const,
  );
  if (given.some(([, condition]) => condition === undefined)) return undefined;
  const more = isCommand
    ? []
    : optional.filter(
        (name) => !(name in payload) && (CONTENT.test(name) || /^(?:head|tail|limit|offset)$/.test(name)),
      );
  const when = Object.fromEntries([...given, ...more.map((name) => [name, 'any'])]);
  // The same command does something else in another project.
  const clause: Clause = { when, ...(isCommand && project && { project }), then: 'allow' };
  return (await compileClause(clause))(situation).matches ? { choice, clause } : undefined;
}
