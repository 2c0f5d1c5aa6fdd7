import { useRef } from 'preact/hooks';
import type { JsonObject } from '../../sdk/index.js';
import type { TaskView } from '../../server/index.js';
import { get, path, type Resource, useResource } from '../state/index.js';
import { hasEnded } from './status.js';

// A late result may yet replace an unknown outcome.
const isFinal = (task: TaskView): boolean => hasEnded(task) && task.error?.code !== 'OUTCOME_UNKNOWN';

/** A payload can be megabytes and never changes, so it is fetched once, or not at all if it is `known`. */
export function useTask(id: string | undefined, known?: JsonObject): Resource<TaskView> {
  const last = useRef<TaskView | undefined>(undefined);
  async function load(address: string): Promise<TaskView> {
    const payload = known ?? (last.current?.id === id ? last.current?.payload : undefined);
    last.current = payload
      ? { ...(await get<TaskView>(`${address}?payload=omit`)), payload }
      : await get<TaskView>(address);
    return last.current;
  }
  return useResource(id && path`/tasks/${id}`, { load, isFinal });
}
