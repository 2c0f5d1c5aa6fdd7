import { randomUUID } from 'node:crypto';
import { AppContractError } from '../../sdk/errors.js';
import { type AppImages, IMAGE_PERMISSION, type SitooImageTask } from '../../sdk/images.js';
import { throwIfError } from '../../sdk/reply.js';
import type { HostedApp } from '../app.js';
import type { Calls } from '../calls.js';
import { assertSameAccount, type Session } from '../session.js';
import type { Store } from '../store/store.js';
import type { TaskRow } from '../store/tables.js';
import { type Ledger, noSuchTask, type TaskQuery } from '../tasks/ledger.js';
import { appTasksOf } from '../tasks/views.js';
import type { Gallery } from './gallery.js';
import { GENERATE_ID, type Generation, mayGenerate } from './generation.js';

const LISTED_TASKS = 200;

export interface ImageServices {
  store: Store;
  ledger: Ledger;
  calls: Calls;
  gallery: Gallery;
  generation: Generation;
}

function statusOf({ status, outcome }: TaskRow): SitooImageTask['status'] {
  return outcome === 'OUTCOME_UNKNOWN' ? 'unknown' : status;
}

/** An app that offers generation to its clients generates under that id itself, so one rule covers both. */
async function generateIdOf(app: HostedApp): Promise<string> {
  const capabilities = [...(await app.capabilities()).values()];
  return capabilities.find(({ risk }) => risk === 'paid')?.declaration.id ?? GENERATE_ID;
}

/** The image service as one app sees it, in one account. */
export function appImages(
  { store, ledger, calls, gallery, generation }: ImageServices,
  app: HostedApp,
  session: Session,
): AppImages {
  if (!mayGenerate(app)) {
    throw new AppContractError(
      'PERMISSION_REQUIRED',
      `Add "${IMAGE_PERMISSION}" to the permissions of ${app.id}.`,
    );
  }
  const owner = { scope: session.scope, appId: app.id };

  async function imageTasks(narrow: (tasks: TaskQuery) => TaskQuery): Promise<SitooImageTask[]> {
    const rows = await ledger.select(session.scope, (tasks) =>
      narrow(tasks.where('appId', '=', app.id).where('paid', '=', 1)),
    );
    const views = await appTasksOf(store, rows);
    const images = await gallery.find(
      owner,
      rows.map(({ id }) => id),
    );
    assertSameAccount(session);
    return rows.map((row, index) => ({
      id: row.id,
      appId: app.id,
      status: statusOf(row),
      updatedAt: new Date(row.updatedAt).toISOString(),
      artifacts: images.filter(({ id }) => id === row.id).map((image) => ({ ...image, stored: true })),
      error: views[index]?.error,
    }));
  }

  async function getTask(id: string): Promise<SitooImageTask> {
    const [task] = await imageTasks((tasks) => tasks.where('id', '=', id));
    if (!task) throw noSuchTask();
    return task;
  }

  return {
    async getCapabilities() {
      const { provider } = generation;
      return {
        enabled: true,
        configured: provider !== undefined,
        provider: provider?.id,
        model: provider?.model,
        aspectRatios: [...(provider?.aspectRatios ?? [])],
        resolutions: [...(provider?.resolutions ?? [])],
        maxReferences: 0,
        cancellation: false,
      };
    },
    async generate(parameters, requestId) {
      const capabilityId = await generateIdOf(app);
      const request = { appId: app.id, capabilityId, parameters, requestId, client: `app ${app.id}` };
      const reply = await calls.call(session, { ...request, internal: true, holdMs: 0 });
      return getTask(reply.runId ?? String(throwIfError(reply).runId));
    },
    getTask,
    listTasks: () => imageTasks((tasks) => tasks.orderBy('createdAt', 'desc').limit(LISTED_TASKS)),
    async getArtifact(id) {
      const png = await gallery.read(owner, id);
      assertSameAccount(session);
      return { dataUrl: `data:image/png;base64,${png.toString('base64')}` };
    },
    save: (image) => gallery.save(owner, `image_${randomUUID().slice(-12)}`, image, null),
  };
}
