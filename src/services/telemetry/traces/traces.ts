import {
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { setGlobalErrorHandler, W3CTraceContextPropagator } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import type { Observer } from '../../../host/index.js';
import { withTimeout } from '../../../platform/index.js';
import { messageOf, VERSION } from '../../../sdk/index.js';

const LAST_EXPORT_MS = 3000;

export interface Traces {
  observerOf(account: string): Observer;
  close(): Promise<void>;
}

/** OpenTelemetry spans, sent over OTLP. Each is given its parent, so no context has to follow the call. */
export function startTraces(url: string, log: (message: string) => void): Traces {
  let lastProblem = '';
  const report = (error: unknown): void => {
    const problem = messageOf(error);
    if (problem !== lastProblem)
      log(`Traces cannot be sent, and are dropped: ${problem}. Check telemetry.otlpUrl.`);
    lastProblem = problem;
  };
  setGlobalErrorHandler((error) => report(typeof error === 'string' ? error : (error.message ?? error.code)));
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'gatehouse', 'service.version': VERSION }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }))],
  });
  const tracer = provider.getTracer('gatehouse', VERSION);
  const propagator = new W3CTraceContextPropagator();
  return {
    observerOf:
      (account) =>
      ({ kind, appId, capabilityId, parent }) => {
        const span = tracer.startSpan(
          `${kind} ${appId}`,
          {
            kind: kind === 'call' ? SpanKind.SERVER : SpanKind.CLIENT,
            attributes: {
              'gatehouse.account': account,
              'gatehouse.app': appId,
              'gatehouse.capability': capabilityId,
            },
          },
          propagator.extract(ROOT_CONTEXT, { traceparent: parent }, defaultTextMapGetter),
        );
        const carrier: { traceparent?: string } = {};
        propagator.inject(trace.setSpan(ROOT_CONTEXT, span), carrier, defaultTextMapSetter);
        return {
          traceparent: carrier.traceparent,
          end({ outcome, failed, taskId }) {
            span.setAttributes({ 'gatehouse.outcome': outcome, 'gatehouse.task': taskId });
            if (failed) span.setAttribute('error.type', outcome).setStatus({ code: SpanStatusCode.ERROR });
            span.end();
          },
        };
      },
    close: async () => withTimeout(LAST_EXPORT_MS, provider.shutdown().catch(report)),
  };
}
