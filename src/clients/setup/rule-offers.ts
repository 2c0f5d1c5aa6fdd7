import { type GatewayOptions, type Settings, serverNames, withGateway } from '../../gateway/index.js';
import { clausesOf } from '../../rules/index.js';
import { type JsonValue, toAppId } from '../../sdk/index.js';
import { ConfigFile } from '../config-file.js';
import { save } from '../save.js';
import { faultsInWords, planRules, type RulePlan, SECRETS_ASK } from './careful-rules.js';
import type { SetupContext } from './context.js';
import { addClauses } from './limits.js';
import { type ProbeResult, probeApps } from './probe.js';

/** What the rules would do, a line for each kind. */
function planInWords({ tools, exposing }: RulePlan): string[] {
  const writers = new Map<string, string[]>();
  for (const { id, outputs } of tools.filter((tool) => tool.outputs.length > 0)) {
    const names = outputs.map((name) => `"${name}"`).join(' or ');
    writers.set(names, [...(writers.get(names) ?? []), id]);
  }
  const free = tools.filter(({ outputs }) => outputs.length === 0).map(({ id }) => id);
  return [
    ...(free.length > 0 ? [`Allow: ${free.join(', ')}`] : []),
    ...[...writers].map(
      ([names, ids]) => `Allow, but ask when ${names} is given, which can write a file: ${ids.join(', ')}`,
    ),
    ...(exposing.length > 0 ? ['Always ask when a call names a .env file or a key'] : []),
  ].map((line) => `  ${line}.`);
}

function write(config: ConfigFile, appId: string, { tools, exposing }: RulePlan): void {
  for (const { pattern, value } of tools) {
    const present = config.get(['rules', pattern]);
    if (present === undefined || present === 'allow') config.set(['rules', pattern], value as JsonValue);
    else addClauses(config, pattern, clausesOf(value));
  }
  if (exposing.length > 0) addClauses(config, `${appId}/*`, [SECRETS_ASK]);
}

async function offer(
  appId: string,
  plan: RulePlan,
  [opening, question]: [string, string],
  file: string,
  context: SetupContext,
): Promise<boolean> {
  const lines = planInWords(plan);
  if (lines.length === 0 || !(await context.confirm([opening, ...lines, question].join('\n')))) return false;
  const config = await ConfigFile.read(file);
  write(config, appId, plan);
  await save(config, context);
  return true;
}

/** Offers to mend each server's bare allows, and with `fresh`, rules for the tools that have none. */
export async function offerRules(
  probes: ProbeResult[],
  { config, document: { file } }: Settings,
  context: SetupContext,
  kinds: { fresh: boolean },
): Promise<void> {
  for (const probe of probes) {
    if (!probe.answered) continue;
    const { appId, capabilities } = probe;
    // The client's limits were written after the gateway read the file.
    const { fresh, repairs } = planRules(
      appId,
      capabilities,
      await ConfigFile.read(file),
      config.approvals.mode,
    );
    const faults = [...faultsInWords(appId, repairs), 'Safer rules:'].join('\n');
    const isMended = await offer(appId, repairs, [faults, 'Change the rules so?'], file, context);
    if (isMended && repairs.exposing.length > 0) fresh.exposing = [];
    const opening = `Rules for the tools of ${appId} that claim to be read-only. Its other tools ask, unless you allow them.`;
    if (kinds.fresh) await offer(appId, fresh, [opening, 'Add these rules?'], file, context);
  }
}

/** For the servers that an earlier run took out of the clients, and that this one has therefore not started. */
export function offerRuleRepairs(
  options: GatewayOptions,
  started: string[],
  context: SetupContext,
): Promise<void> {
  return withGateway(options, async (account) => {
    const { settings } = account;
    const bare = Object.entries((await ConfigFile.read(settings.document.file)).objectAt(['rules'])).filter(
      ([pattern, value]) => value === 'allow' && !pattern.includes('*'),
    );
    const appIds = serverNames(settings)
      .filter((name) => !started.includes(name))
      .map(toAppId)
      .filter((appId) => bare.some(([pattern]) => pattern.startsWith(`${appId}/`)));
    for (const appId of appIds) await account.load(appId);
    await offerRules(await probeApps(account, appIds), settings, context, { fresh: false });
  });
}
