import type { Settings } from '../../gateway/index.js';
import { matches } from '../../host/index.js';
import { ConfigFile } from '../config-file.js';
import { type Saving, save } from '../save.js';
import type { Offer } from './offers.js';
import type { Trial } from './trial.js';

/** The server chooses these names, and a `*` in one would allow its other tools too. */
const FIT_FOR_A_RULE = /^[^\s*]+$/;

/** Offers an exact `allow` rule for each tool that claims to be read-only, unless a rule speaks of it already. */
export async function offerReadOnlyRules(
  trials: Trial[],
  settings: Settings,
  offer: Offer,
  record: Saving['record'],
): Promise<void> {
  const patterns = Object.keys((await ConfigFile.read(settings.document.file)).objectAt(['rules']));
  const accepted: string[] = [];
  for (const trial of trials) {
    if (!trial.answered) continue;
    const { appId } = trial;
    const tools = trial.capabilities
      .filter(({ risk, permission }) => risk === 'claims-read-only' && permission === 'ask')
      .map(({ id }) => id)
      .filter(
        (id) => FIT_FOR_A_RULE.test(id) && !patterns.some((pattern) => matches(pattern, `${appId}/${id}`)),
      );
    if (tools.length === 0) continue;
    if (
      await offer(
        `${appId} claims that these tools only read: ${tools.join(', ')}.\nAllow them without asking?`,
      )
    )
      accepted.push(...tools.map((id) => `${appId}/${id}`));
  }
  const config = await ConfigFile.read(settings.document.file);
  for (const rule of accepted) config.set(['rules', rule], 'allow');
  await save(config, { home: settings.home, record });
}
