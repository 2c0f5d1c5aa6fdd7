import type { ContentBlock } from './reply.js';
import type { AppResourceSnapshot } from './resource-pack.js';

export const IMAGE_PERMISSION = 'sitoo_image:generate';
export const IMAGE_RESOLUTIONS = ['1K', '2K', '4K'] as const;

export type ImageResolution = (typeof IMAGE_RESOLUTIONS)[number];

export interface ImageRequest {
  prompt: string;
  /** Width to height, such as `16:9`. */
  aspectRatio?: string;
  resolution?: ImageResolution;
  /** Each the id of an earlier image, a data URL, or a file inside the `roots` of the app's configuration. */
  references?: string[];
}

export interface ImageCapabilities {
  enabled: boolean;
  configured: boolean;
  provider?: string;
  model?: string;
  aspectRatios: string[];
  resolutions: ImageResolution[];
  maxReferences: number;
  /** Cancelling ends the wait, never the provider's work. */
  cancellation: false;
}

/** A PNG in the host's store. */
export type StoredImage = {
  id: string;
  path: string;
  sha256: string;
  bytes: number;
  width: number;
  height: number;
  appId: string;
  /** Its address as an MCP resource. */
  uri: string;
  prompt: string | null;
  createdAt: string;
};

export interface ImagePage {
  images: StoredImage[];
  nextCursor?: string;
}

export interface SitooImageTask {
  id: string;
  appId: string;
  status:
    | 'needs-approval'
    | 'submitting'
    | 'queued'
    | 'running'
    | 'completed'
    | 'failed'
    | 'cancelled'
    | 'unknown';
  updatedAt: string;
  artifacts: (StoredImage & { stored: true })[];
  error?: { code: string; message: string };
  resourceSnapshots?: AppResourceSnapshot[];
}

/** A capability's result that shows an image: a small preview, and where the whole PNG is. */
export interface ImageResult {
  text: string;
  data: StoredImage;
  content: ContentBlock[];
}

/** The host's image service, bound to one app and one account. */
export interface AppImages {
  getCapabilities(): Promise<ImageCapabilities>;
  generate(request: ImageRequest, requestId?: string): Promise<SitooImageTask>;
  getTask(id: string): Promise<SitooImageTask>;
  listTasks(): Promise<SitooImageTask[]>;
  getArtifact(id: string): Promise<{ dataUrl: string }>;
  /** The newest first, generated or saved. */
  listImages(cursor?: string): Promise<ImagePage>;
  getImage(id: string): Promise<ImageResult>;
  /** Stores an image that the app made itself. */
  save(image: Uint8Array): Promise<ImageResult>;
}
