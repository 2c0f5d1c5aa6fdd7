import { useRef } from 'preact/hooks';
import type { TaskDetail } from '../../host/tasks/oversight.js';
import type { JsonObject } from '../../sdk/json.js';
import { get, path } from '../state/api.js';
import { type Resource, useResource } from '../state/resource.js';
import { hasEnded } from './status.js';

// A late result may yet replace an unknown outcome.
const isFinal = (task: TaskDetail): boolean => hasEnded(task) && task.error?.code !== 'OUTCOME_UNKNOWN';

/** A payload can be megabytes and never changes, so it is fetched once, or not at all if it is `known`. */
export function useTask(id: string | undefined, known?: JsonObject): Resource<TaskDetail> {
  const last = useRef<TaskDetail | undefined>(undefined);
  async function load(address: string): Promise<TaskDetail> {
    const payload = known ?? (last.current?.id === id ? last.current?.payload : undefined);
    last.current = payload
      ? { ...(await get<TaskDetail>(`${address}?payload=omit`)), payload }
      : await get<TaskDetail>(address);
    return last.current;
  }
  return useResource(id && path`/tasks/${id}`, { load, isFinal });
}
