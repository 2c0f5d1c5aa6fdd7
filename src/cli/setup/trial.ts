import type { OfferedCapability } from '../../host/host.js';
import { codeOf, messageOf } from '../../sdk/errors.js';
import type { Gateway } from '../gateway.js';

const AT_ONCE = 4; // more would slow each other's start past its time limit

export type Trial = { appId: string } & (
  | { answered: true; capabilities: OfferedCapability[] }
  | { answered: false; problem: string; code?: string }
);

async function tryApp({ host, settings }: Gateway, appId: string): Promise<Trial> {
  const { state, detail } = host.app(appId);
  if (state === 'unavailable' && detail) return { appId, answered: false, problem: detail };
  try {
    await host.start(appId);
    return { appId, answered: true, capabilities: await host.capabilities(appId) };
  } catch (error) {
    return {
      appId,
      answered: false,
      problem: settings.secrets.redact(messageOf(error)),
      code: codeOf(error),
    };
  }
}

/** Starts each app for real, and asks what it offers. */
export async function tryApps(gateway: Gateway, appIds: string[]): Promise<Trial[]> {
  const trials: Trial[] = [];
  const queue = appIds.entries();
  const work = async (): Promise<void> => {
    for (const [index, appId] of queue) trials[index] = await tryApp(gateway, appId);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return trials;
}
