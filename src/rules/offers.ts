import { homedir } from 'node:os';
import { dirname, isAbsolute, resolve } from 'node:path';
import { withoutSecrets } from '../platform/index.js';
import { isJsonObject, type JsonObject, type JsonValue } from '../sdk/index.js';
import { compileClause } from './clause.js';
import { domainsOf } from './conditions/index.js';
import type { Risk } from './decision.js';
import { isUnder } from './folders.js';
import { strictHostOf } from './host-names.js';
import { isPlainCommand } from './plain-command.js';
import type { Clause, Condition } from './schema.js';
import type { Situation } from './situation.js';

// An offer must allow no more than its words say. So an argument keeps the value that the person saw, unless its name
// shows that it is the place which the offer names, or only content.

export const NARROW_CHOICES = [
  'always-runs',
  'always-select',
  'always-domain',
  'always-host',
  'always-inside',
] as const;

/** A narrow rule that would allow this call, and others like it. */
export interface NarrowRule {
  choice: (typeof NARROW_CHOICES)[number];
  clause: Clause;
}

const CONTENT = /^(?:contents?|text|body|html|message|subject|title|(?:old|new)_?(?:text|str|string))$/i;
const SEARCH = /^(?:pattern|exclude_?patterns|search|sort_?by)$/i;
const PAGING =
  /^(?:head|tail|limit|offset|(?:max_?)?(?:depth|length|lines|results)|start_?index|timeout(?:_?ms)?)$/i;
const DRY_RUN = /^dry_?run$/i;
const COMMAND = /^(?:command|cmd|command_?line|script)$/i;
const SQL = /^(?:sql|query|statement)$/i;
const RECIPIENT = /^(?:to|cc|bcc|recipients?|attendees)$/i;
const MOST_FOLDERS = 3;

type Narrowed = [NarrowRule['choice'], Exclude<Condition, 'any'>];

/** The project if the paths are in it, or else their folders. Never all that a person has. */
function foldersOf(paths: string[], { project, paths: disk }: Situation): string[] | undefined {
  const folderFor = (path: string): string =>
    project && isUnder(project, path) ? project : disk.isFolder(path) ? path : dirname(path);
  const folders = [...new Set(paths.map((path) => folderFor(resolve(path))))];
  const isTooWide = folders.some((folder) => isUnder(folder, homedir()) || folder === dirname(folder));
  return isTooWide || folders.length > MOST_FOLDERS ? undefined : folders;
}

async function narrow(
  argument: string,
  value: JsonValue,
  situation: Situation,
): Promise<Narrowed | undefined> {
  const texts = [value].flat();
  if (CONTENT.test(argument) || texts.length === 0 || !texts.every((text) => typeof text === 'string'))
    return undefined;
  if (COMMAND.test(argument))
    return typeof value === 'string' && isPlainCommand(value)
      ? ['always-runs', { runs: value.trim() }]
      : undefined;
  if (SQL.test(argument) && texts.every((text) => /^\s*(?:select|with)\s/i.test(text)))
    return ['always-select', { statement: 'select' }];
  const folders = texts.every((text) => isAbsolute(text)) && foldersOf(texts, situation);
  if (folders) return ['always-inside', { inside: folders }];
  if (texts.every((text) => strictHostOf(text)))
    return ['always-host', { host: [...new Set(texts.map((text) => new URL(text).host))] }];
  const domains = RECIPIENT.test(argument) ? await Promise.all(texts.map(domainsOf)) : [undefined];
  return domains.every((one) => one !== undefined)
    ? ['always-domain', { domain: [...new Set(domains.flat())] }]
    : undefined;
}

/** Whether later calls may give an argument any value. `type` is the JSON type that it has, or would have. */
function mayDiffer(argument: string, type: unknown, risk: Risk): boolean {
  if (PAGING.test(argument)) return type === 'number' || type === 'integer';
  if (SEARCH.test(argument)) return risk === 'claims-read-only';
  return CONTENT.test(argument) && type === 'string';
}

/** The fields of a list such as `edits`, if they all are content. */
function contentFieldsOf(value: JsonValue, risk: Risk): string[] | undefined {
  if (!Array.isArray(value) || value.length === 0 || !value.every(isJsonObject)) return undefined;
  const fields = value.flatMap((edit) => Object.entries(edit));
  return fields.every(([name, field]) => mayDiffer(name, typeof field, risk))
    ? fields.map(([name]) => name)
    : undefined;
}

const pinned = (value: JsonValue): Condition => ({ equals: [value].flat() });

/** The narrow rule to offer for a call, if there is one. */
export async function narrowRuleFor(
  situation: Situation,
  schema: JsonObject,
  risk: Risk,
): Promise<NarrowRule | undefined> {
  const { payload, project } = situation;
  const entries = await Promise.all(
    Object.entries(payload).map(async ([name, value]) => ({
      name,
      value,
      narrowed: await narrow(name, value, situation),
    })),
  );
  const choice = NARROW_CHOICES.find((one) => entries.some(({ narrowed }) => narrowed?.[0] === one));
  // A command that could not be narrowed must not be allowed through the folder that it runs in.
  if (!choice || entries.some(({ name, narrowed }) => COMMAND.test(name) && !narrowed)) return undefined;
  const isCommand = choice === 'always-runs';
  // All else that a command is given, its folder too, changes what it does.
  const isFree = (name: string, type: unknown): boolean =>
    (!isCommand || /^timeout/i.test(name)) && mayDiffer(name, type, risk);

  const when = new Map<string, Condition>();
  const kept: [string, JsonValue][] = [];
  for (const { name, value, narrowed } of entries) {
    const fields = isCommand ? undefined : contentFieldsOf(value, risk);
    if (fields) for (const field of fields) when.set(`${name}.${field}`, 'any');
    else if (isFree(name, typeof value) || (DRY_RUN.test(name) && value === false)) when.set(name, 'any');
    else if (narrowed && !isCommand) when.set(name, narrowed[1]);
    else if (Array.isArray(value) && value.length !== 1)
      return undefined; // `equals` would take its elements in any order
    else {
      when.set(name, narrowed?.[0] === 'always-runs' ? narrowed[1] : pinned(value));
      kept.push([name, value]);
    }
  }
  // A rule is kept for good, and shown in lists.
  if (withoutSecrets({ payload: Object.fromEntries(kept), schema })) return undefined;
  for (const [name, property] of Object.entries(isJsonObject(schema.properties) ? schema.properties : {}))
    if (!Object.hasOwn(payload, name) && isFree(name, isJsonObject(property) && property.type))
      when.set(name, 'any');

  // The same command does something else in another project.
  const clause: Clause = {
    when: Object.fromEntries(when),
    ...(isCommand && project && { project }),
    then: 'allow',
  };
  return (await compileClause(clause))(situation).matches ? { choice, clause } : undefined;
}
