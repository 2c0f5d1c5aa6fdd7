import type { JsonObject, JsonValue, PageImageTask, PageMethods } from '../sdk/index.js';
import { Port } from './port.js';
import { type WatchOptions, watchTask } from './watch-task.js';

export type {
  AppRecord,
  AppSdkAction,
  PageConfiguration,
  PageImageTask,
  PlatformCapabilities,
} from '../sdk/index.js';
export { AppSdkError } from './errors.js';

type Result<Method extends keyof PageMethods> = Promise<ReturnType<PageMethods[Method]>>;

export interface AppClient {
  /** An image capability gives its task at once. The same `requestId` gives the same task. */
  invoke(capability: string, parameters?: JsonObject, requestId?: string): Result<'invoke'>;
  platform: { getCapabilities(): Result<'platform.getCapabilities'> };
  images: {
    getCapabilities(): Result<'images.getCapabilities'>;
    getTask(id: string): Result<'images.getTask'>;
    listTasks(): Result<'images.listTasks'>;
    getArtifact(id: string): Result<'images.getArtifact'>;
    watchTask(id: string, onChange: (task: PageImageTask) => void, options?: WatchOptions): () => void;
  };
  resources: {
    list(): Result<'resources.list'>;
    read(packId: string, resourceId: string): Result<'resources.read'>;
  };
  configuration: {
    get(): Result<'configuration.get'>;
    save(revision: number, values: JsonObject): Result<'configuration.save'>;
  };
  /** A write names the revision that it replaces: 0 for a new record. */
  storage: {
    get(key: string): Result<'storage.get'>;
    list(page?: { prefix?: string; cursor?: string }): Result<'storage.list'>;
    put(key: string, value: JsonValue, revision?: number): Result<'storage.put'>;
    delete(key: string, revision: number): Result<'storage.delete'>;
  };
  /** Ends all listening and waiting. It cancels no task. */
  dispose(): void;
}

/**
 * The client of an installed app's page. It works only in the console's frame.
 *
 * @example
 * const client = createAppClient();
 * const task = await client.invoke('draw', { prompt: 'A lighthouse' }, crypto.randomUUID());
 * client.images.watchTask(task.id, show);
 */
export function createAppClient(): AppClient {
  const port = new Port();
  return {
    invoke: (capability, parameters, requestId) => port.send('invoke', { capability, parameters, requestId }),
    platform: { getCapabilities: () => port.send('platform.getCapabilities', {}) },
    images: {
      getCapabilities: () => port.send('images.getCapabilities', {}),
      getTask: (id) => port.send('images.getTask', { id }),
      listTasks: () => port.send('images.listTasks', {}),
      getArtifact: (id) => port.send('images.getArtifact', { id }),
      watchTask: (id, onChange, options) => watchTask(port, id, onChange, options),
    },
    resources: {
      list: () => port.send('resources.list', {}),
      read: (packId, resourceId) => port.send('resources.read', { packId, resourceId }),
    },
    configuration: {
      get: () => port.send('configuration.get', {}),
      save: (revision, values) => port.send('configuration.save', { revision, values }),
    },
    storage: {
      get: (key) => port.send('storage.get', { key }),
      list: (page = {}) => port.send('storage.list', page),
      put: (key, value, revision = 0) => port.send('storage.put', { key, value, revision }),
      delete: (key, revision) => port.send('storage.delete', { key, revision }),
    },
    dispose: () => port.close(),
  };
}
