import { AppContractError } from '../../sdk/errors.js';
import { type AppImages, IMAGE_PERMISSION, type SitooImageTask } from '../../sdk/images.js';
import { throwIfError } from '../../sdk/reply.js';
import { type HostedApp, isPaid } from '../app.js';
import { type Caller, createCaller } from '../caller.js';
import type { Calls } from '../calls.js';
import { assertSameAccount, type Session } from '../session.js';
import type { Store } from '../store/store.js';
import type { TaskRow } from '../store/tables.js';
import { type Ledger, noSuchTask, type TaskQuery } from '../tasks/ledger.js';
import { appTasksOf } from '../tasks/views.js';
import type { Gallery } from './gallery.js';
import { GENERATE_ID, type Generation, mayGenerate } from './generation.js';

const LISTED_TASKS = 200;
const LISTED_IMAGES = 20;

export interface ImageServices {
  store: Store;
  ledger: Ledger;
  calls: Calls;
  gallery: Gallery;
  generation: Generation;
}

function statusOf({ status, outcome, progress }: TaskRow): SitooImageTask['status'] {
  if (status === 'running' && progress === null) return 'submitting';
  return outcome === 'OUTCOME_UNKNOWN' ? 'unknown' : status;
}

/** An app that offers generation to its clients generates under that id itself, so one rule covers both. */
async function generateIdOf(app: HostedApp, caller: Caller): Promise<string> {
  const capabilities = [...(await app.capabilities(caller)).values()];
  return capabilities.find(({ risk }) => isPaid(risk))?.declaration.id ?? GENERATE_ID;
}

/** The image service as one app sees it, in one account, while it works for `origin`. */
export function appImages(
  { store, ledger, calls, gallery, generation }: ImageServices,
  app: HostedApp,
  session: Session,
  origin: Caller,
): AppImages {
  if (!mayGenerate(app)) {
    throw new AppContractError(
      'PERMISSION_REQUIRED',
      `Add "${IMAGE_PERMISSION}" to the permissions of ${app.id}.`,
    );
  }
  const owner = { scope: session.scope, appId: app.id };

  async function inAccount<T>(reading: Promise<T>): Promise<T> {
    const value = await reading;
    assertSameAccount(session);
    return value;
  }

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
      resourceSnapshots: views[index]?.resourceSnapshots,
    }));
  }

  async function getTask(id: string): Promise<SitooImageTask> {
    const [task] = await imageTasks((tasks) => tasks.where('id', '=', id));
    if (!task) throw noSuchTask();
    if (gallery.hasBucket)
      for (const image of task.artifacts) image.path = await gallery.fetchPath(owner, image.id);
    // The app has its answer, so the same request again is for a new image.
    if (task.error || task.status === 'completed') await ledger.collect(await ledger.get(session.scope, id));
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
        maxReferences: provider?.maxReferences ?? 0,
        cancellation: false,
      };
    },
    async generate(parameters, requestId) {
      const caller = createCaller({
        kind: 'app',
        identity: `${app.id} ${origin.id}`,
        name: `app ${app.id}`,
        project: origin.project,
      });
      const capabilityId = await generateIdOf(app, caller);
      const request = { appId: app.id, capabilityId, parameters, requestId, caller };
      const reply = await calls.call(session, { ...request, internal: true, holdMs: 0 });
      if (reply.status === 'error' && (!reply.runId || reply.error.code === 'SESSION_CHANGED'))
        throwIfError(reply);
      return getTask(String(reply.runId));
    },
    getTask,
    listTasks: () => imageTasks((tasks) => tasks.orderBy('createdAt', 'desc').limit(LISTED_TASKS)),
    getArtifact: async (id) => ({
      dataUrl: `data:image/png;base64,${(await inAccount(gallery.read(owner, id))).toString('base64')}`,
    }),
    listImages: (cursor) => inAccount(gallery.page(owner, LISTED_IMAGES, cursor)),
    getImage: (id) => inAccount(gallery.show(owner, id)),
    save: (image) => gallery.keep(owner, image),
  };
}
