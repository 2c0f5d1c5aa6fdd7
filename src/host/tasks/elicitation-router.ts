import type { Answer, Ask, Question } from '../apps/index.js';

/** Takes an app's question to a caller in this process that waits for that call, and can show it. */
export class ElicitationRouter {
  readonly #byTask = new Map<string, Ask[]>();

  /** While `wait` lasts, the questions of that task go to `ask`. */
  routeTo<T>(ask: Ask | undefined, taskId: string, wait: () => Promise<T>): Promise<T> {
    if (!ask) return wait();
    this.#byTask.set(taskId, [ask, ...(this.#byTask.get(taskId) ?? [])]);
    return wait().finally(() => {
      const others = this.#byTask.get(taskId)?.filter((other) => other !== ask) ?? [];
      if (others.length > 0) this.#byTask.set(taskId, others);
      else this.#byTask.delete(taskId);
    });
  }

  async ask(taskId: string, question: Question): Promise<Answer> {
    return this.#byTask.get(taskId)?.[0]?.(question, undefined, taskId) ?? { action: 'decline' };
  }
}
