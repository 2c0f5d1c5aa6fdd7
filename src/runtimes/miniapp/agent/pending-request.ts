import { randomUUID } from 'node:crypto';

/** A request of the agent's that waits for the app. It is answered once: by the app, or with `withdrawal`. */
export class PendingRequest<Request, Response> {
  readonly id: string = randomUUID();
  readonly response: Promise<Response>;
  #resolve?: (response: Response) => void;

  constructor(
    readonly request: Request,
    withdrawal: Response,
    signal: AbortSignal,
  ) {
    this.response = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    const withdraw = (): void => this.settle(withdrawal);
    if (signal.aborted) withdraw();
    signal.addEventListener('abort', withdraw);
    this.response.then(() => signal.removeEventListener('abort', withdraw));
  }

  get isOpen(): boolean {
    return this.#resolve !== undefined;
  }

  settle(response: Response): void {
    this.#resolve?.(response);
    this.#resolve = undefined;
  }
}
