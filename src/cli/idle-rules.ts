import { LIBRARY_READS } from '../host/app.js';
import type { ApplicationHost } from '../host/host.js';
import { GENERATE_ID } from '../host/images/generation.js';
import { matches } from '../host/policy.js';

/** A mistyped `ask` or `deny` would leave a gate open unseen. An app that is not running is judged by its name alone. */
export async function idleRuleWarnings(
  host: ApplicationHost,
  rules: Record<string, string>,
): Promise<string[]> {
  if (Object.keys(rules).length === 0) return [];
  const apps = await Promise.all(
    host.apps().map(async ({ id, state }) => {
      const capabilities = state === 'ready' ? await host.capabilities(id).catch(() => undefined) : undefined;
      return {
        id,
        ids: capabilities && [
          ...capabilities.map((capability) => capability.id),
          ...LIBRARY_READS,
          GENERATE_ID,
        ],
      };
    }),
  );
  const applies = (rule: string): boolean =>
    apps.some(({ id, ids }) =>
      ids ? ids.some((one) => matches(rule, `${id}/${one}`)) : matches(String(rule.split('/')[0]), id),
    );
  return Object.keys(rules)
    .filter((rule) => !applies(rule))
    .map((rule) => `The rule "${rule}" matches no capability. Check its spelling against "gatehouse apps".`);
}
