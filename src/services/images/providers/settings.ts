import { AppContractError } from '../../../sdk/index.js';

export interface ProviderSettings {
  model: string;
  baseUrl?: string;
  /** Read when needed, so that a missing key fails the call and not the gateway. */
  apiKey(): Promise<string | undefined>;
}

export const COMMON_RATIOS = ['1:1', '3:2', '2:3', '4:3', '3:4', '5:4', '4:5', '16:9', '9:16', '21:9'];

export function unsupported(advice: string): AppContractError {
  return new AppContractError('INVALID_PARAMETERS', advice);
}

/** Width over height, for a provider that takes any shape from 1:3 to 3:1. */
export function ratioWithinThree(aspectRatio: string): number {
  const [across = 1, down = 1] = aspectRatio.split(':').map(Number);
  if (across > 3 * down || down > 3 * across) throw unsupported('Choose an aspectRatio between 1:3 and 3:1.');
  return across / down;
}
