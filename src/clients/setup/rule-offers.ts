import type { Settings } from '../../gateway/index.js';
import { matches } from '../../rules/index.js';
import { ConfigFile } from '../config-file.js';
import { save } from '../save.js';
import type { SetupContext } from './context.js';
import type { ProbeResult } from './probe.js';

/** The server chooses these names, and a `*` in one would allow its other tools too. */
const FIT_FOR_A_RULE = /^[^\s*]+$/;

/** Offers an exact `allow` rule for each tool that claims to be read-only, unless a rule speaks of it already. */
export async function offerReadOnlyRules(
  probes: ProbeResult[],
  settings: Settings,
  context: SetupContext,
): Promise<void> {
  const patterns = Object.keys((await ConfigFile.read(settings.document.file)).objectAt(['rules']));
  const accepted: string[] = [];
  for (const probe of probes) {
    if (!probe.answered) continue;
    const { appId } = probe;
    const tools = probe.capabilities
      .filter(({ risk, permission }) => risk === 'claims-read-only' && permission === 'ask')
      .map(({ id }) => id)
      .filter(
        (id) => FIT_FOR_A_RULE.test(id) && !patterns.some((pattern) => matches(pattern, `${appId}/${id}`)),
      );
    if (tools.length === 0) continue;
    if (
      await context.confirm(
        `${appId} claims that these tools only read: ${tools.join(', ')}.\nAllow them without asking?`,
      )
    )
      accepted.push(...tools.map((id) => `${appId}/${id}`));
  }
  const config = await ConfigFile.read(settings.document.file);
  for (const rule of accepted) config.set(['rules', rule], 'allow');
  await save(config, context);
}
