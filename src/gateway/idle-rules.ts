import { type AppDirectory, matches, READ_METHODS } from '../host/index.js';
import { GENERATE_ID } from '../services/images/index.js';

/** A mistyped `ask` or `deny` would leave a gate open unseen. An app that is not running is judged by its name alone. */
export async function idleRuleWarnings(
  directory: AppDirectory,
  rules: Record<string, string>,
): Promise<string[]> {
  if (Object.keys(rules).length === 0) return [];
  const apps = await Promise.all(
    directory.list().map(async ({ id, state }) => {
      const capabilities =
        state === 'ready' ? await directory.capabilities(id).catch(() => undefined) : undefined;
      return {
        id,
        ids: capabilities && [
          ...capabilities.map((capability) => capability.id),
          ...READ_METHODS,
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
