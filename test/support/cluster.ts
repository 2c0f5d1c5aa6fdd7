import { randomBytes } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { AppContractError } from 'gatehouse-mcp';
import { embeddedHost, gate } from './host.js';
import { APPROVAL_MS, LEASE_MS } from './task-model.js';

const HOSTS = 3;
const START = Date.UTC(2030, 0);

const SEND = {
  id: 'send',
  name: 'send',
  description: 'Has an effect.',
  aliases: [],
  examples: [],
  permissions: [],
  requiresTask: false,
  requiresConfirmation: true,
  inputSchema: { type: 'object' },
};

const FAILURE = {
  status: 'error',
  text: 'Bounced.',
  error: { code: 'PROVIDER_ERROR', disposition: 'provider_reported', retryable: false },
};

/**
 * A host looks at its app afresh just before it spends an approval. This app keeps it there until the test opens
 * the member's `brake`, so that anything can come between an approval and its use. A run lasts until it is finished,
 * and fails if `finish` is given true.
 */
function appOn(cluster, member) {
  async function run({ payload }, { task }) {
    const { opened, open } = gate();
    cluster.effects.push({ id: task.id, revision: task.revision, n: payload.n, member, finish: open });
    const fails = !cluster.closing && (await opened);
    return fails ? FAILURE : { status: 'success', text: 'Sent.' };
  }
  const prepare = async (payload) => ({ payload });
  return {
    id: 'demo',
    name: 'Demo',
    version: '1.0.0',
    description: 'A demo.',
    help: '',
    permissions: [],
    async start({ fresh } = {}) {
      if (!fresh) return;
      member.held++;
      await member.brake.opened;
      member.held--;
    },
    capabilities: async () =>
      new Map([
        ['send', { declaration: SEND, risk: 'confirm', definition: `v${cluster.definition}`, prepare, run }],
      ]),
  };
}

/** Hosts on one store and one clock, in an account of their own. Their effects are counted here, outside them. */
export class Cluster {
  elapsed = 0;
  definition = 0;
  closing = false;
  effects = [];
  members = [];
  #root;
  #scope = randomBytes(32).toString('hex');

  constructor(root) {
    this.#root = root;
    for (let count = 0; count < HOSTS; count++) this.join();
  }

  /** A member is `up`, `frozen` or `killed`. */
  where(state) {
    return this.members.filter((member) => member.state === state);
  }

  join() {
    const member = { name: this.members.length, state: 'up', brake: gate(), held: 0 };
    // Every transaction and every renewal of a lease reads the clock, so this cuts a host off from the store.
    const now = () => {
      if (member.state !== 'up') throw new AppContractError('STORE_UNAVAILABLE', 'This host is cut off.');
      return START + this.elapsed;
    };
    const timing = { leaseMs: LEASE_MS, approvalMs: APPROVAL_MS, holdMs: 0, drainMs: 20_000 };
    const { host, world } = embeddedHost({ root: this.#root, now, timing });
    world.scope = this.#scope;
    host.mount(appOn(this, member));
    this.members.push(Object.assign(member, { host }));
  }

  /** Has each host look for work now, as it does each second. */
  patrol() {
    for (const { host } of this.where('up')) host.adoptOrphans();
  }

  /** A host's writes happen in order, so an empty one comes after all that it has begun. */
  async flush({ host }) {
    await nextTurn();
    await host.approvals.withdraw('no-such-app');
  }

  async tasks() {
    const tasks = await this.where('up')[0].host.listTasks();
    return tasks.map(({ id, revision, status, error }) => ({ id, revision, state: error?.code ?? status }));
  }

  /** Lets every host go on, even a killed one, and waits for whatever it then does. */
  async close() {
    this.closing = true;
    for (const member of this.members) Object.assign(member, { state: 'up' }).brake.open();
    for (const { finish } of this.effects) finish();
    await Promise.all(this.members.map(({ host }) => host.close()));
  }
}
