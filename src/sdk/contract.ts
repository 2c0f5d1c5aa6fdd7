import type { JsonObject } from './json-value.js';

/** The version of the app contract that this package implements; `sdkRange` is checked against it. */
export const SDK_VERSION = '0.0.3';

export type AppSchema = JsonObject;

export interface AppManifest {
  id: string;
  name: string;
  version: string;
  sdkRange: string;
  aiRuntime: 'pi' | 'custom' | 'none';
  permissions: string[];
  packageDependencies?: JsonObject[];
  ui?: { entry: string };
}

export interface AppCapability {
  id: string;
  name: string;
  aliases: string[];
  description: string;
  inputSchema: AppSchema;
  examples: string[];
  permissions: string[];
  requiresTask: boolean;
  requiresConfirmation: boolean;
}

/** A capability's declaration, with nothing but the defaults beyond these three. */
export function declareCapability(id: string, description: string, inputSchema: AppSchema): AppCapability {
  const defaults = {
    aliases: [],
    examples: [],
    permissions: [],
    requiresTask: false,
    requiresConfirmation: false,
  };
  return { id, name: id, description, inputSchema, ...defaults };
}

export interface AppInvocationContract {
  contractVersion: 1;
  appId: string;
  name: string;
  version: string;
  description: string;
  uiEntry?: string;
  help: string;
  capabilities: AppCapability[];
}

export interface AppCredentialSlot {
  id: string;
  label: string;
  required?: boolean;
}

export interface AppConfiguration {
  version: number;
  schema: AppSchema;
  defaults: JsonObject;
  fields?: Record<string, { placeholder?: string; options?: (string | { value: string; label: string })[] }>;
  credentialSlots?: AppCredentialSlot[];
  /** Brings values that were saved at an earlier version to this one. */
  migrate?(values: JsonObject, fromVersion: number): JsonObject | Promise<JsonObject>;
}

export interface RegisteredApp {
  manifest: AppManifest;
  invocation: AppInvocationContract;
  configuration?: AppConfiguration;
}
