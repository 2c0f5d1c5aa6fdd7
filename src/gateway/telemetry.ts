import type { Observer } from '../host/index.js';
import { log, logAsJson, logEvent } from '../platform/index.js';
import { isHttpUrl } from '../sdk/index.js';
import type { MetricsRoute } from '../server/index.js';
import type { Team } from '../services/accounts/index.js';
import type { Metrics, Traces } from '../services/telemetry/index.js';
import type { Settings } from './config/index.js';

const SHORTEST_TOKEN = 16;

export interface Telemetry {
  metrics?: MetricsRoute;
  observerOf(account: string): Observer | undefined;
  close(): Promise<void>;
}

export const NO_TELEMETRY: Telemetry = { observerOf: () => undefined, close: async () => undefined };

async function metricsOf(
  { config, variables, document, secrets }: Settings,
  team: Team,
  countAccounts: () => number,
): Promise<{ token: string; source: Metrics } | undefined> {
  const at = ['telemetry', 'metricsToken'];
  const token = variables.fill(config.telemetry.metricsToken, at)?.trim();
  if (token === undefined) return undefined;
  if (token.length < SHORTEST_TOKEN || /\s/.test(token))
    throw document.errorAt(
      at,
      `expected a random text of at least ${SHORTEST_TOKEN} characters, without spaces.`,
    );
  secrets.addCredential(token);
  const { Metrics } = await import('../services/telemetry/metrics/index.js');
  return { token, source: new Metrics(team, countAccounts) };
}

async function tracesOf({ config, variables, document, secrets }: Settings): Promise<Traces | undefined> {
  const at = ['telemetry', 'otlpUrl'];
  const url = variables.fill(config.telemetry.otlpUrl, at);
  if (url === undefined) return undefined;
  if (!isHttpUrl(url))
    throw document.errorAt(at, 'expected a URL such as "http://127.0.0.1:4318/v1/traces".');
  return (await import('../services/telemetry/traces/index.js')).startTraces(url, (message) =>
    log(secrets.redact(message)),
  );
}

/** Turns on what the config asks for, in every account. */
export async function startTelemetry(
  settings: Settings,
  team: Team,
  countAccounts: () => number,
): Promise<Telemetry> {
  const [metrics, traces] = [await metricsOf(settings, team, countAccounts), await tracesOf(settings)];
  const logsCalls = settings.config.telemetry.logs === 'json';

  function observerOf(account: string): Observer {
    const trace = traces?.observerOf(account);
    return (step) => {
      const startedAt = performance.now();
      const [span, count] = [trace?.(step), metrics?.source.observer(step)];
      return {
        traceparent: span?.traceparent,
        end(ending) {
          span?.end(ending);
          count?.end(ending);
          if (!logsCalls) return;
          const { kind: event, appId, capabilityId, person, parent } = step;
          const { outcome, taskId } = ending;
          const durationMs = Math.round(performance.now() - startedAt);
          const traceId = (span?.traceparent ?? parent)?.split('-')[1];
          logEvent({ event, account, person, appId, capabilityId, outcome, taskId, durationMs, traceId });
        },
      };
    };
  }

  if (logsCalls) logAsJson();
  if (!metrics && !traces && !logsCalls) return NO_TELEMETRY;
  return { metrics, observerOf, close: async () => traces?.close() };
}
