import type { Observer } from '../host/observer.js';
import { isHttpUrl } from '../sdk/addresses.js';
import type { MetricsRoute } from '../server/health.js';
import type { Metrics } from '../telemetry/metrics.js';
import type { Traces } from '../telemetry/traces.js';
import type { Gateway } from './gateway.js';
import { logAsJson, logEvent } from './log.js';

const SHORTEST_TOKEN = 16;

interface Telemetry {
  metrics?: MetricsRoute;
  close(): Promise<void>;
}

async function metricsOf({
  accounts,
  host,
  settings: { config, variables, document, secrets },
}: Gateway): Promise<{ token: string; source: Metrics } | undefined> {
  const at = ['telemetry', 'metricsToken'];
  const token = variables.fill(config.telemetry.metricsToken, at)?.trim();
  if (token === undefined) return undefined;
  if (token.length < SHORTEST_TOKEN || /\s/.test(token))
    throw document.errorAt(
      at,
      `expected a random text of at least ${SHORTEST_TOKEN} characters, without spaces.`,
    );
  secrets.addCredential(token);
  const { Metrics } = await import('../telemetry/metrics.js');
  return { token, source: new Metrics(host.team, () => accounts.gateways.length) };
}

async function tracesOf({
  log,
  settings: { config, variables, document },
}: Gateway): Promise<Traces | undefined> {
  const at = ['telemetry', 'otlpUrl'];
  const url = variables.fill(config.telemetry.otlpUrl, at);
  if (url === undefined) return undefined;
  if (!isHttpUrl(url))
    throw document.errorAt(at, 'expected a URL such as "http://127.0.0.1:4318/v1/traces".');
  return (await import('../telemetry/traces.js')).startTraces(url, log);
}

/** Turns on what the config asks for, in every account. */
export async function startTelemetry(gateway: Gateway): Promise<Telemetry> {
  const [metrics, traces] = [await metricsOf(gateway), await tracesOf(gateway)];
  const logsCalls = gateway.settings.config.telemetry.logs === 'json';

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
          logEvent({
            event,
            account,
            person,
            appId,
            capabilityId,
            outcome,
            taskId,
            durationMs,
            traceId,
          });
        },
      };
    };
  }

  if (logsCalls) logAsJson();
  if (metrics || traces || logsCalls)
    gateway.accounts.prepareEach(({ account, host }) => host.observe(observerOf(account)));
  return { metrics, close: async () => traces?.close() };
}
