import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Rules } from '../rules/index.js';
import { type ApplicationProvider, originalOf } from '../runtimes/module/index.js';
import {
  AppCatalog,
  AppContractError,
  type AppDefinition,
  type AppReply,
  errorReply,
  type InputSchema,
  type JsonObject,
  MAX_WAIT_SECONDS,
  type RegisteredApp,
} from '../sdk/index.js';
import { ApplicationHost } from './application-host.js';

const SCOPE = '0'.repeat(64);
const TESTER = 'test';

export interface TestHostOptions {
  /** As the `values` of the app's entry in a config. */
  values?: JsonObject;
  /** The secret of each credential slot. */
  credentials?: Record<string, string>;
  rules?: Rules;
}

/** A reply that needs approval, or its `runId`. */
type Waiting = string | { runId?: string };

/** Each call gives the reply that an agent would get in the end. A refusal or a failure is a reply too. */
export interface TestHost {
  /** Takes a capability and its parameters, or a text command such as `greet name="Ada"`. */
  invoke(capability: string, parameters?: JsonObject): Promise<AppReply>;
  approve(request: Waiting): Promise<AppReply>;
  deny(request: Waiting, reason?: string): Promise<AppReply>;
  /** Also deletes the store. */
  close(): Promise<void>;
  /** For all else, such as `approvals.list()` and `registerImages`. */
  readonly host: ApplicationHost;
}

/** A reply has no stack, and a failing test needs one. */
function printFault(call: string, error: unknown): void {
  const original = originalOf(error);
  if (!(original instanceof AppContractError)) console.error(`${call} threw`, original);
}

/**
 * The real host, with one app and a temporary store.
 *
 * @example
 * const host = createTestHost(app);
 * const request = await host.invoke('purge', { days: 30 }); // needs-approval
 * assert.equal((await host.approve(request)).status, 'success');
 * await host.close();
 */
export function createTestHost<Inputs, Schema extends InputSchema>(
  app: AppDefinition<Inputs, Schema> | { registration: RegisteredApp; provider: ApplicationProvider },
  { values, credentials, rules }: TestHostOptions = {},
): TestHost {
  const catalog = new AppCatalog('registration' in app ? [app.registration] : []);
  const appId = 'registration' in app ? app.registration.manifest.id : app.id;
  const root = mkdtempSync(join(tmpdir(), 'gatehouse-test-'));
  // A key of its own keeps a test out of the OS keyring.
  const secretKey = randomBytes(32).toString('hex');
  const host = new ApplicationHost(catalog, root, () => SCOPE, { rules, secretKey });
  try {
    if ('registration' in app) host.register(appId, app.provider, { values, onThrow: printFault });
    else host.add(app, { values, onThrow: printFault });
  } catch (error) {
    rmSync(root, { recursive: true });
    throw error;
  }

  async function setUp(): Promise<void> {
    await host.checkConfiguration(appId);
    if (credentials) await host.saveConfiguration(appId, 0, {}, credentials, TESTER);
  }
  let ready: Promise<void> | undefined;

  async function outcomeOf(task: string): Promise<AppReply> {
    const reply = await host.call(appId, 'gatehouse.task', { task, wait: MAX_WAIT_SECONDS });
    return isStillRunning(reply) && reply.runId === task ? outcomeOf(task) : reply;
  }

  async function send(command: string, parameters?: JsonObject): Promise<AppReply> {
    const caller = { client: TESTER };
    const typed =
      !parameters && (await host.invoke(appId, command, caller).catch((error) => errorReply(appId, error)));
    return typed || host.call(appId, command, parameters, caller);
  }

  async function decide(request: Waiting, decision: 'approve' | 'deny', reason?: string): Promise<AppReply> {
    const id = typeof request === 'string' ? request : request?.runId;
    if (!id) throw new AppContractError('INVALID_TASK', 'Give a reply that needs approval, or its runId.');
    const { digest } = await host.approvals.get(id);
    await host.approvals.decide(id, { decision, digest, approver: TESTER, reason });
    return outcomeOf(id);
  }

  return {
    host,
    async invoke(capability, parameters) {
      ready ??= setUp();
      await ready;
      const reply = await send(capability, parameters);
      return isStillRunning(reply) ? outcomeOf(String(reply.runId)) : reply;
    },
    approve: (request) => decide(request, 'approve'),
    deny: (request, reason) => decide(request, 'deny', reason),
    async close() {
      await host.close();
      await rm(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** A task that a provider keeps itself cannot be waited for. */
function isStillRunning({ status, runId }: AppReply): boolean {
  return status === 'processing' && runId?.startsWith('task_') === true;
}
