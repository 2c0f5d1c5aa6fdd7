import type { PageMethods, PageRequest, PageResponse } from '../sdk/index.js';
import { AppSdkError } from './errors.js';

const ANSWER_MS = 60_000;

type Pending = (outcome: { value: unknown } | { error: Error }) => void;

/** Sends requests to the console that frames the page. A page has no other connection. */
export class Port {
  readonly #pending = new Map<string, Pending>();
  readonly #closed = new AbortController();

  constructor() {
    window.addEventListener(
      'message',
      ({ source, data }: MessageEvent<PageResponse>) => {
        if (source !== window.parent || data?.gatehouse !== 'response') return;
        this.#pending.get(data.id)?.('error' in data ? { error: new AppSdkError(data.error) } : data);
      },
      { signal: this.#closed.signal },
    );
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  send<Method extends keyof PageMethods>(
    method: Method,
    params: Parameters<PageMethods[Method]>[0],
  ): Promise<ReturnType<PageMethods[Method]>> {
    const id = crypto.getRandomValues(new Uint32Array(2)).join('-');
    return new Promise((resolve, reject) => {
      if (this.closed.aborted) throw disposed();
      if (window.parent === window)
        throw new AppSdkError({
          code: 'APP_UNAVAILABLE',
          message: 'This page works only inside the Gatehouse console.',
        });
      const request: PageRequest = { gatehouse: 'request', id, method, params: asJson(params) };
      const timer = setTimeout(() => settle({ error: timedOut(method) }), ANSWER_MS);
      const settle: Pending = (outcome) => {
        clearTimeout(timer);
        this.#pending.delete(id);
        if ('error' in outcome) reject(outcome.error);
        else resolve(outcome.value as ReturnType<PageMethods[Method]>);
      };
      this.#pending.set(id, settle);
      window.parent.postMessage(request, '*'); // a sandboxed page cannot know its parent's origin
    });
  }

  close(): void {
    this.#closed.abort();
    for (const settle of this.#pending.values()) settle({ error: disposed() });
  }
}

const disposed = (): AppSdkError =>
  new AppSdkError({ code: 'DISPOSED', message: 'This client was disposed. Create another.' });

function timedOut(method: string): AppSdkError {
  const action = method === 'invoke' ? 'query-task' : 'reload';
  return new AppSdkError({
    code: 'OUTCOME_UNKNOWN',
    message: 'The console did not answer. Check what became of the request.',
    action,
  });
}

function asJson(params: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(params));
  } catch {
    throw new AppSdkError({ code: 'INVALID_PARAMETERS', message: 'Only JSON can be sent.' });
  }
}
