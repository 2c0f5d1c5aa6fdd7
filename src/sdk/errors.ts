import type { JsonObject } from './json-value.js';

/** Whether a failed call may have had its effect. */
export type Disposition = 'not_dispatched' | 'provider_reported' | 'unknown_after_dispatch';

/** Names where a value is wrong and which constraint it breaks, never the value itself. */
export interface DiagnosticIssue {
  path: string;
  constraint: string;
  limit?: number;
}

export interface Diagnostic {
  issues: DiagnosticIssue[];
  inputSchema?: JsonObject;
  nearest?: string[];
}

export interface AppErrorOptions {
  disposition?: Disposition;
  retryable?: boolean;
  diagnostic?: Diagnostic;
  runId?: string;
  cause?: unknown;
}

const BRAND = Symbol.for('gatehouse.AppContractError');

/**
 * The one error class. Its message tells the reader the next step.
 *
 * @example
 * throw new AppContractError('STALE_PLAN', 'The plan changed. Read it again, then ask for delivery.');
 */
export class AppContractError extends Error {
  override readonly name: string = 'AppContractError';
  readonly code: string;
  readonly disposition: Disposition;
  readonly retryable: boolean;
  readonly diagnostic?: Diagnostic;
  readonly runId?: string;

  constructor(code: string, message: string, options: AppErrorOptions = {}) {
    super(message, options);
    this.code = code;
    this.disposition = options.disposition ?? 'not_dispatched';
    this.retryable = options.retryable ?? false;
    this.diagnostic = options.diagnostic;
    this.runId = options.runId;
    Object.defineProperty(this, BRAND, { value: true });
  }

  // An app may have its own copy of this package, and so of this class.
  static override [Symbol.hasInstance](value: unknown): value is AppContractError {
    return value instanceof Error && BRAND in value;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or driver error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}
