import { configSchema } from '../../gateway/index.js';
import type { OfferedCapability } from '../../host/index.js';
import {
  type ApprovalMode,
  type Clause,
  clausesOf,
  EVERY_STRING,
  isPlain,
  matches,
  type Rules,
} from '../../rules/index.js';
import type { ConfigFile } from '../config-file.js';
import { type FileArguments, fileArgumentsOf } from './tool-arguments.js';

/** The server chooses these names, and a `*` in one would allow its other tools too. */
const FIT_FOR_A_RULE = /^[^\s*]+$/;

export const SECRETS_ASK: Clause = {
  when: {
    [EVERY_STRING]: {
      glob: [
        '**/.{env*,netrc,npmrc,git-credentials}',
        '**/*.{env,pem,key,p12,pfx}',
        '**/id_{rsa,ecdsa,ed25519}',
        '**/.{ssh,aws,gnupg}/**',
        '**/.git/{config,hooks/**}',
      ],
    },
  },
  then: 'ask',
};

/** A tool that claims to be read-only, and the rule for it. */
export interface ToolRule extends FileArguments {
  id: string;
  pattern: string;
  value: Rules[string];
}

export interface RulePlan {
  tools: ToolRule[];
  /** Those that would read a secret file without asking, unless the app gets `SECRETS_ASK`. */
  exposing: string[];
}

/** It makes some calls stricter, and says nothing of the rest. */
const isGuard = ({ when, after, then }: Clause): boolean => then !== 'allow' && Boolean(when ?? after);

const guardsPaths = (clause: Clause): boolean =>
  isGuard(clause) && Object.values(clause.when ?? {}).some((one) => one !== 'any' && one.glob);

function valueFor({ outputs, others, alwaysWrites }: FileArguments, isOtherwiseFree: boolean): Rules[string] {
  if (outputs.length === 0) return 'allow';
  if (alwaysWrites) return 'ask';
  const named = others.filter((name) => name !== '' && name !== EVERY_STRING);
  const allow: Clause = { when: Object.fromEntries(named.map((name) => [name, 'any'])), then: 'allow' };
  return isOtherwiseFree ? [allow, { then: 'ask' }] : allow;
}

/**
 * The rules for an app's tools that claim to be read-only: `fresh` for those that no rule speaks of, and `repairs` for
 * those whose bare `allow` lets more through than a read of an ordinary file.
 */
export function planRules(
  appId: string,
  capabilities: OfferedCapability[],
  config: ConfigFile,
  mode: ApprovalMode,
): { fresh: RulePlan; repairs: RulePlan } {
  const fresh: RulePlan = { tools: [], exposing: [] };
  const repairs: RulePlan = { tools: [], exposing: [] };
  if (mode === 'full') return { fresh, repairs }; // the person has chosen not to be asked
  const rules = Object.entries(configSchema.shape.rules.parse(config.objectAt(['rules'])));
  for (const capability of capabilities) {
    const { id, risk, permission } = capability;
    if (risk !== 'claims-read-only' || !FIT_FOR_A_RULE.test(id)) continue;
    const pattern = `${appId}/${id}`;
    const isBare = config.get(['rules', pattern]) === 'allow' && permission === 'allow';
    const clauses = rules
      .filter(([other]) => matches(other, pattern))
      .flatMap(([other, value]) =>
        clausesOf(value).filter((one) => !(isBare && other === pattern && isPlain(one))),
      );
    // An allow that a person had remembered is their choice too.
    if (!isBare && (!clauses.every(isGuard) || (mode === 'manual' && permission !== 'ask'))) continue;
    const files = fileArgumentsOf(capability);
    const plan = isBare ? repairs : fresh;
    const isFree = permission === 'allow';
    if (files.alwaysWrites && !isFree) continue;
    if (files.outputs.length > 0 || !isFree) {
      const isOtherwiseFree = mode === 'auto' || clauses.some(({ then }) => then === 'allow');
      plan.tools.push({ id, pattern, ...files, value: valueFor(files, isOtherwiseFree) });
    }
    if (files.readsPaths && !files.alwaysWrites && !clauses.some(guardsPaths)) plan.exposing.push(id);
  }
  return { fresh, repairs };
}

/** What is wrong with an app's bare allows, a sentence for each fault. */
export function faultsInWords(appId: string, { tools, exposing }: RulePlan): string[] {
  const writing = tools.map(({ pattern, outputs }) => `"${pattern}" (${outputs.join(', ')})`);
  const reading = exposing.map((id) => `"${appId}/${id}"`);
  return [
    ...(writing.length > 0 ? [`A bare allow lets these write a file unasked: ${writing.join(', ')}.`] : []),
    ...(reading.length > 0
      ? [`A bare allow lets these read .env files and keys unasked: ${reading.join(', ')}.`]
      : []),
  ];
}
