import * as z from 'zod';
import { isPlainCommand } from './plain-command.js';

/** The mildest first. With `ask-another`, the approver must be someone other than the requester. */
export const RULE_VALUES = ['allow', 'ask', 'ask-another', 'deny'] as const;
export type RuleValue = (typeof RULE_VALUES)[number];

/** The key that stands for every one-line string in a payload. */
export const EVERY_STRING = '*';

const oneOrMore = <Item extends z.ZodType>(item: Item) => z.union([item, z.array(item).min(1)]);
const ANCHORED = /^(?:[/\\]|[A-Za-z]:[/\\]|~(?:$|[/\\])|\$\{project\}(?:$|[/\\]))/;
const HOST = /^(?:(?:\*\.)?[\p{L}\p{N}_-]+(?:\.[\p{L}\p{N}_-]+)*|\[[\da-f:]+\])/iu;

const pathText = z
  .string()
  .min(1)
  .refine(
    (text) => !/\$\{/.test(text.replace(/^\$\{project\}/, '')),
    'the only variable here is ${project}, at the start',
  );
const folder = pathText.regex(ANCHORED, 'expected a folder that starts with /, ~ or ${project}');
const glob = pathText.refine(
  (text) => !/^!|[!@+?*]\(|\[:|\{[^{},]*\.\.[^{},]*\}/.test(text),
  'a glob can use *, **, ?, [a-z] and {a,b}, and nothing else',
);
const pattern = z.string().regex(/^(?:\*|[^/]+\/.+)$/, 'expected "app/capability", with * for any text');
const host = z
  .string()
  .refine(
    (text) => /^(?::\d{1,5})?$/.test(text.replace(HOST, '')) && HOST.test(text),
    'expected a host such as "example.com", "*.example.com" or "localhost:3000", without https:// or a path',
  );
const domain = z
  .string()
  .refine(
    (text) => text.replace(HOST, '') === '' && text !== '',
    'expected a domain such as "example.com", without an @',
  );
const command = z
  .string()
  .refine(
    (text) => isPlainCommand(text.replace(/(?<=\s)\*(?=\s|$)/g, 'word')),
    'expected one plain command such as "git diff *", in which a * is a word of its own',
  );
const exactJson = z
  .json()
  .refine(
    (value) => !/(?<![\d."])\d{16}/.test(JSON.stringify(value).replace(/"(?:[^"\\]|\\.)*"/g, '')),
    'a number here can have at most 15 digits',
  );

const conditionSchema = z
  .strictObject({
    equals: exactJson.optional().describe('This JSON value, or one of these.'),
    inside: oneOrMore(folder).optional().describe('A path in or under these folders.'),
    glob: oneOrMore(glob).optional().describe('A path that fits, such as "**/.env*".'),
    host: oneOrMore(host)
      .optional()
      .describe('An http or https URL on these hosts. "*." stands for subdomains.'),
    domain: oneOrMore(domain).optional().describe('Mail addresses at these domains.'),
    runs: oneOrMore(command)
      .optional()
      .describe('One plain command with these words. * stands for further words that are not options.'),
    statement: oneOrMore(z.literal('select')).optional().describe('One SQL query that only reads.'),
  })
  .refine(
    (condition) => Object.keys(condition).length > 0,
    'expected a condition such as { "inside": "${project}" }, or "any"',
  );

export type Condition = 'any' | z.infer<typeof conditionSchema>;

const clauseShape = z.strictObject({
  when: z
    .record(
      z.string().min(1),
      z.union(
        [z.literal('any', 'expected "any", or a condition such as { "equals": … }'), conditionSchema],
        'expected "any", or a condition such as { "equals": … }',
      ),
    )
    .optional()
    .describe(
      "Conditions by an argument's name, or a dotted path into it. An allow must name every argument.",
    ),
  project: oneOrMore(
    folder.refine((text) => !text.startsWith('$'), 'expected a folder that starts with / or ~'),
  )
    .optional()
    .describe('Only for callers in or under these folders.'),
  after: oneOrMore(pattern)
    .optional()
    .describe('Only if such a capability was run in the last hour. Not for allow.'),
  then: z.enum(RULE_VALUES),
});

export type Clause = z.infer<typeof clauseShape>;

export const asList = <T>(value: T | T[] | undefined): T[] =>
  value === undefined ? [] : Array.isArray(value) ? value : [value];

/** What a restriction may lean on, and an `allow` may not. */
function checkAllow({ when = {}, after, then }: Clause, context: z.RefinementCtx): void {
  if (then !== 'allow') return;
  const refuse = (path: string[], message: string): void =>
    context.addIssue({ code: 'custom', path, message });
  if (after !== undefined) refuse(['after'], '"after" is for ask, ask-another and deny');
  if (EVERY_STRING in when)
    refuse(
      ['when', EVERY_STRING],
      'the key * is for ask, ask-another and deny. An allow names each argument',
    );
  for (const [key, condition] of Object.entries(when)) {
    const globs = condition === 'any' ? [] : asList(condition.glob);
    if (globs.some((glob) => !ANCHORED.test(glob) && !glob.startsWith('**/')))
      refuse(['when', key, 'glob'], 'in an allow, a glob starts with /, ~, ${project} or **/');
  }
}

const clauseSchema = clauseShape.superRefine(checkAllow);

export const rulesSchema = z.record(
  z.string().regex(/^(?:\*|[^/]+\/.+)$/, 'a rule is named "app/capability", with * for any text'),
  z.union(
    [z.enum(RULE_VALUES), clauseSchema, z.array(clauseSchema).min(1)],
    'expected "allow", "ask", "ask-another", "deny", a clause such as { "when": …, "then": … }, or a list of clauses',
  ),
);

/** By pattern, such as `"files/read_*"`. */
export type Rules = z.infer<typeof rulesSchema>;

/** The string form is a clause with no limits. */
export const clausesOf = (value: Rules[string]): Clause[] =>
  typeof value === 'string' ? [{ then: value }] : asList(value);

export const isPlain = ({ when, project, after }: Clause): boolean => !when && !project && !after;
