import type { ImageResolution } from '../../sdk/images.js';

/** What a provider is asked for, exactly as the approver saw it. */
export type ImageJob = {
  prompt: string;
  provider: string;
  model: string;
  aspectRatio: string;
  resolution: ImageResolution;
  /** The size in the provider's own terms. */
  size: string;
};

export interface AppImageProvider {
  readonly id: string;
  readonly model: string;
  /** Where requests go. An approval for one endpoint is good for no other. */
  readonly endpoint: string;
  readonly aspectRatios: readonly string[];
  readonly resolutions: readonly ImageResolution[];
  /** Refuses what the provider cannot do, before anybody is asked. Returns the size that it will request. */
  plan(request: Pick<ImageJob, 'prompt' | 'aspectRatio' | 'resolution'>): string | Promise<string>;
  /** Sends the request once, and returns the encoded image. Only an `AppContractError` makes a failure a known one. */
  generate(job: ImageJob, signal: AbortSignal): Promise<Uint8Array>;
}
