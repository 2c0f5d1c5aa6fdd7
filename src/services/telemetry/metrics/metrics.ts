import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Observer } from '../../../host/index.js';
import { withTimeout } from '../../../platform/index.js';
import type { Team } from '../../accounts/index.js';

const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 45, 300, 1200];
const STORE_MS = 2000;
const MAX_OUTCOMES = 100; // an app words its own error codes
const STATUSES = ['needs-approval', 'queued', 'running'];

/** Prometheus metrics. No label holds a caller's text, or an account. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #outcomes = new Set<string>();
  readonly #steps = {
    call: this.#stepMetrics('call', 'Calls that were answered', 'From a call to its reply'),
    run: this.#stepMetrics('run', 'Calls that reached a provider', "From dispatch to the provider's result"),
  };
  readonly #refusals = new Counter(
    this.#named('http_refusals_total', 'HTTP requests that were turned away', 'status'),
  );
  readonly #tasks = new Gauge(
    this.#named('tasks', 'Unfinished tasks in the store, over all replicas', 'status'),
  );
  readonly #oldest = new Gauge(
    this.#named('oldest_task_seconds', 'The age of the oldest of those', 'status'),
  );
  readonly #storeUp = new Gauge(this.#named('store_up', 'Whether the store answers'));
  readonly #accounts = new Gauge(this.#named('open_accounts', 'Accounts that this process has open'));

  constructor(
    private readonly team: Team,
    private readonly openAccounts: () => number,
  ) {
    collectDefaultMetrics({ register: this.#registry });
  }

  readonly observer: Observer = ({ kind, appId: app }) => {
    const { total, seconds } = this.#steps[kind];
    const stop = seconds.startTimer({ app });
    return {
      end: ({ outcome }) => {
        stop();
        if (this.#outcomes.size < MAX_OUTCOMES && /^[\w-]{1,64}$/.test(outcome)) this.#outcomes.add(outcome);
        total.inc({ app, outcome: this.#outcomes.has(outcome) ? outcome : 'other' });
      },
    };
  };

  countRefusal(status: number): void {
    this.#refusals.inc({ status });
  }

  async scrape(): Promise<{ type: string; text: string }> {
    const backlog = await withTimeout(
      STORE_MS,
      this.team.backlog().catch(() => undefined),
    );
    this.#storeUp.set(Number(backlog !== undefined));
    this.#accounts.set(this.openAccounts());
    this.#tasks.reset();
    this.#oldest.reset();
    for (const status of backlog ? STATUSES : []) {
      const found = backlog?.find((row) => row.status === status);
      this.#tasks.set({ status }, found?.count ?? 0);
      this.#oldest.set({ status }, (found?.oldestMs ?? 0) / 1000);
    }
    return { type: this.#registry.contentType, text: await this.#registry.metrics() };
  }

  #named(name: string, help: string, ...labelNames: string[]) {
    return { name: `gatehouse_${name}`, help, labelNames, registers: [this.#registry] };
  }

  #stepMetrics(kind: string, counted: string, timed: string): { total: Counter; seconds: Histogram } {
    return {
      total: new Counter(this.#named(`${kind}s_total`, counted, 'app', 'outcome')),
      seconds: new Histogram({ ...this.#named(`${kind}_seconds`, timed, 'app'), buckets: BUCKETS }),
    };
  }
}
