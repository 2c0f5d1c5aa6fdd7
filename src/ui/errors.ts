import type { AppSdkAction, AppSdkFailure } from '../sdk/index.js';

/** What every method of the client rejects with. `action` says what the page should do about it. */
export class AppSdkError extends Error implements AppSdkFailure {
  override readonly name = 'AppSdkError';
  readonly code: string;
  readonly retryable: boolean;
  readonly action: AppSdkAction;

  constructor({
    code,
    message,
    retryable = false,
    action = 'none',
  }: Partial<AppSdkFailure> & { code: string; message: string }) {
    super(message);
    this.code = code;
    this.retryable = retryable;
    this.action = action;
  }
}
