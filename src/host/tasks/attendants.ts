import type { Answer, Ask, Question } from '../app.js';

/** The callers in this process that wait for a call and could show its app's question. */
export class Attendants {
  readonly #byTask = new Map<string, Ask[]>();

  attend<T>(taskId: string, ask: Ask | undefined, wait: () => Promise<T>): Promise<T> {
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
