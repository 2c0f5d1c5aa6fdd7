import * as z from 'zod';
import type { AppImageProvider } from '../host/images/provider.js';
import { AppContractError } from '../sdk/errors.js';
import { IMAGE_RESOLUTIONS, type ImageResolution } from '../sdk/images.js';
import { providerRefusal, submit } from './submit.js';

const EDGE_STEP = 16;
const MAX_EDGE = 3840;
const AREAS: Record<ImageResolution, number> = { '1K': 1024 * 1024, '2K': 2048 * 2048, '4K': 8_294_400 };

const errorShape = z.object({
  error: z.union([z.string(), z.object({ message: z.string() }).transform(({ message }) => message)]),
});
const imageShape = z.object({ data: z.tuple([z.object({ b64_json: z.string() })], z.unknown()) });

export interface ProviderSettings {
  model: string;
  baseUrl?: string;
  /** Read when needed, so that a missing key fails the call and not the gateway. */
  apiKey(): Promise<string | undefined>;
}

function sizeOf(aspectRatio: string, resolution: ImageResolution): string {
  const [across = 1, down = 1] = aspectRatio.split(':').map(Number);
  const ratio = Math.max(across, down) / Math.min(across, down);
  if (ratio > 3)
    throw new AppContractError('INVALID_PARAMETERS', 'Choose an aspectRatio between 1:3 and 3:1.');
  const step = (edge: number): number => Math.floor(edge / EDGE_STEP + 1e-9) * EDGE_STEP;
  const short = step(Math.min(Math.sqrt(AREAS[resolution] / ratio), MAX_EDGE / ratio));
  const long = step(short * ratio);
  return across >= down ? `${long}x${short}` : `${short}x${long}`;
}

/** OpenAI, and the local engines that speak its routes. */
export function openai({
  model,
  baseUrl = 'https://api.openai.com/v1',
  apiKey,
}: ProviderSettings): AppImageProvider {
  return {
    id: 'openai',
    model,
    endpoint: baseUrl,
    aspectRatios: ['1:1', '3:2', '2:3', '4:3', '3:4', '16:9', '9:16', '21:9', '3:1', '1:3'],
    resolutions: IMAGE_RESOLUTIONS,
    async plan({ prompt, aspectRatio, resolution }) {
      await apiKey();
      // stable-diffusion.cpp's server would take settings from this tag, past the approved size.
      if (/<\s*sd_cpp_extra_args/i.test(prompt)) {
        throw new AppContractError(
          'INVALID_PARAMETERS',
          'Take the <sd_cpp_extra_args> tag out of the prompt.',
        );
      }
      return sizeOf(aspectRatio, resolution);
    },
    async generate({ prompt, size }, signal) {
      const key = await apiKey();
      const { status, body } = await submit({
        url: `${baseUrl}/images/generations`,
        headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
        body: JSON.stringify({ model, prompt, size, n: 1, output_format: 'png' }),
        signal,
      });
      const image = status < 300 && imageShape.safeParse(body).data?.data[0].b64_json;
      if (image) return Buffer.from(image, 'base64');
      const reason = errorShape.safeParse(body).data?.error ?? 'its reply holds no image';
      throw providerRefusal(`${reason} (HTTP ${status})`, status === 429);
    },
  };
}
