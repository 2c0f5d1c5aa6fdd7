import type { DiagnosticIssue, Disposition } from './errors.js';
import type { JsonObject, JsonValue } from './json-value.js';
import type { MiniAppAgentClient } from './miniapp-agent.js';

// What a Mini App's Node entry gets. Types only: an app imports nothing at run time.

export interface MiniAppLifecycle {
  dispose(): void | Promise<void>;
}

export interface MiniAppModule {
  start(context: MiniAppContext): undefined | MiniAppLifecycle | Promise<undefined | MiniAppLifecycle>;
}

export type MiniAppLogLevel = 'debug' | 'info' | 'warn' | 'error';

/** Only the first 4,096 code units of a message, and the keys of its fields, leave the app. */
export type MiniAppLogger = Record<MiniAppLogLevel, (message: string, fields?: JsonObject) => void>;

export interface MiniAppHostCapabilities {
  has(name: string): boolean;
}

export interface MiniAppContext {
  readonly pluginId: string;
  /** The run copy of the package. */
  readonly pluginRoot: string;
  readonly dataDir: string;
  readonly listen: { readonly host: '127.0.0.1'; readonly port: number };
  /** Aborted when the app is stopped, or fails to start. */
  readonly signal: AbortSignal;
  readonly logger: MiniAppLogger;
  readonly hostConnector?: HostConnectorClient;
  readonly tool?: MiniAppToolClient;
  readonly agent?: MiniAppAgentClient;
  readonly capabilities?: MiniAppHostCapabilities;
}

export interface HostConnectorCallOptions {
  readonly signal?: AbortSignal;
}

declare const TOOL_REF: unique symbol;

/** Opaque, and good only until the next list. */
export type HostConnectorToolRef = string & { readonly [TOOL_REF]: true };

export interface HostConnectorTool {
  readonly toolRef: HostConnectorToolRef;
  readonly provider: string;
  readonly name: string;
  readonly description?: string;
  readonly inputSchema: JsonValue;
  readonly outputSchema?: JsonValue;
}

export interface HostConnectorListResult {
  readonly tools: readonly HostConnectorTool[];
  readonly partial: boolean;
}

export interface HostConnectorCallResult {
  readonly invocationId: string;
  readonly value: JsonValue;
}

export interface HostConnectorClient {
  list(options?: HostConnectorCallOptions): Promise<HostConnectorListResult>;
  call(
    toolRef: HostConnectorToolRef,
    input: JsonObject,
    options?: HostConnectorCallOptions,
  ): Promise<HostConnectorCallResult>;
}

export type MiniAppToolPermission = 'allow' | 'ask' | 'deny';

export type MiniAppTool = {
  readonly name: string;
  readonly tool: string;
  readonly description?: string;
  readonly inputSchema: JsonValue;
  readonly permission: MiniAppToolPermission;
} & (
  | { readonly kind: 'connector'; readonly provider: string }
  | { readonly kind: 'mcp'; readonly server: string }
);

export interface MiniAppToolListResult {
  readonly tools: readonly MiniAppTool[];
  readonly partial: boolean;
}

export type MiniAppToolCallResult =
  | (HostConnectorCallResult & { readonly kind: 'connector' })
  | {
      readonly invocationId: string;
      readonly kind: 'mcp';
      readonly isError: boolean;
      readonly content: readonly JsonValue[];
      readonly structuredContent?: JsonObject;
    };

export interface MiniAppToolClient {
  list(options?: HostConnectorCallOptions): Promise<MiniAppToolListResult>;
  call(name: string, input: JsonObject, options?: HostConnectorCallOptions): Promise<MiniAppToolCallResult>;
  request(
    names: readonly string[],
    options?: HostConnectorCallOptions,
  ): Promise<Record<string, MiniAppToolPermission>>;
}

/** What `tool` and `hostConnector` reject with. */
export interface HostConnectorError extends Error {
  readonly code: string;
  readonly disposition: Disposition;
  readonly retryable: boolean;
  readonly invocationId?: string;
  readonly diagnostic?: { readonly issues: readonly DiagnosticIssue[] };
  readonly permissions?: Record<string, MiniAppToolPermission>;
}
