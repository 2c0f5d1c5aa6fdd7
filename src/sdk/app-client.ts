import type { ImageCapabilities, SitooImageTask, StoredImage } from './images.js';
import type { JsonObject, JsonValue } from './json-value.js';
import type { AppCommandReply } from './reply.js';
import type { AppResourcePack, AppResourceSnapshot } from './resource-pack.js';

// What an installed app's page and the host say to each other. Types only: the browser client has no dependencies.

export type AppSdkAction = 'none' | 'login' | 'reload' | 'resolve-conflict' | 'query-task';

export interface AppSdkFailure {
  code: string;
  message: string;
  retryable: boolean;
  action: AppSdkAction;
}

export type AppRecord = { key: string; value: JsonValue; revision: number };

export type PageImageTask = Omit<SitooImageTask, 'artifacts'> & {
  artifacts: (Omit<StoredImage, 'path'> & { stored: true })[];
};

export interface PageConfiguration {
  version: number;
  revision: number;
  values: JsonObject;
}

export interface PlatformCapabilities {
  sdkVersion: string;
  appId: string;
  version: string;
  permissions: string[];
  /** The methods that this app may use. */
  methods: string[];
  limits: { storageWriteBytes: number; storageRecords: number; storageBytes: number; resourceBytes: number };
}

/** Each method's parameters and result. */
export interface PageMethods {
  invoke(call: {
    capability: string;
    parameters?: JsonObject;
    requestId?: string;
  }): AppCommandReply | PageImageTask;
  'platform.getCapabilities'(none: object): PlatformCapabilities;
  'images.getCapabilities'(none: object): ImageCapabilities;
  'images.getTask'(task: { id: string }): PageImageTask;
  'images.listTasks'(none: object): PageImageTask[];
  'images.getArtifact'(image: { id: string }): { dataUrl: string };
  'resources.list'(none: object): AppResourcePack[];
  'resources.read'(resource: { packId: string; resourceId: string }): {
    text: string;
    snapshot: AppResourceSnapshot;
  };
  'configuration.get'(none: object): PageConfiguration;
  'configuration.save'(change: { revision: number; values: JsonObject }): PageConfiguration;
  'storage.get'(record: { key: string }): AppRecord | null;
  'storage.list'(page: { prefix?: string; cursor?: string }): { records: AppRecord[]; nextCursor?: string };
  'storage.put'(record: AppRecord): AppRecord;
  'storage.delete'(record: { key: string; revision: number }): null;
}

/** It does not name the app: the console knows that by the frame that it came from. */
export interface PageRequest {
  gatehouse: 'request';
  id: string;
  method: string;
  params: unknown;
}

export type PageOutcome = { value: unknown } | { error: AppSdkFailure };
export type PageResponse = { gatehouse: 'response'; id: string } & PageOutcome;
