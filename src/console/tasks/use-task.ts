import type { TaskDetail } from '../../host/tasks/oversight.js';
import { path } from '../state/api.js';
import { type Resource, useResource } from '../state/resource.js';
import { hasEnded } from './status.js';

// A late result may yet replace an unknown outcome.
const isFinal = (task: TaskDetail): boolean => hasEnded(task) && task.error?.code !== 'OUTCOME_UNKNOWN';

export function useTask(id: string | undefined): Resource<TaskDetail> {
  return useResource(id && path`/tasks/${id}`, { isFinal });
}
