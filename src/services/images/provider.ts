import type { ImageResolution } from '../../sdk/index.js';

/** A reference image as the approver sees it. Its bytes are kept with the task, under their hash. */
export type ReferenceFacts = {
  source: string;
  mediaType: string;
  width: number;
  height: number;
  bytes: number;
  sha256: string;
};

/** What a provider is asked for, exactly as the approver saw it. */
export type ImageJob = {
  prompt: string;
  provider: string;
  model: string;
  aspectRatio: string;
  resolution: ImageResolution;
  /** The size in the provider's own terms. */
  size: string;
  references?: ReferenceFacts[];
};

export interface Sending {
  references: { mediaType: string; content: Buffer }[];
  signal: AbortSignal;
  /** To be called when the request begins to leave. */
  onSubmitted(): void;
}

export interface AppImageProvider {
  readonly id: string;
  readonly model: string;
  /** Where requests go. An approval for one endpoint is good for no other. */
  readonly endpoint: string;
  readonly aspectRatios: readonly string[];
  readonly resolutions: readonly ImageResolution[];
  readonly maxReferences: number;
  /** Refuses what the provider cannot do, before anybody is asked. Returns the size that it will request. */
  plan(request: Omit<ImageJob, 'provider' | 'model' | 'size'>): string | Promise<string>;
  /** Sends the request once, and returns the encoded image. Only an `AppContractError` makes a failure a known one. */
  generate(job: ImageJob, sending: Sending): Promise<Uint8Array>;
}
