import { IMAGE_RESOLUTIONS, type ImageResolution } from '../../../sdk/index.js';
import type { AppImageProvider, Sending } from '../provider.js';
import { COMMON_RATIOS, type ProviderSettings, ratioWithinThree, unsupported } from './settings.js';
import { jsonBody, type RequestBody, submitToImageRoutes } from './submit.js';

const EDGE_STEP = 16;
const MAX_EDGE = 3840;
const AREAS: Record<ImageResolution, number> = { '1K': 1024 * 1024, '2K': 2048 * 2048, '4K': 8_294_400 };

function sizeOf(aspectRatio: string, resolution: ImageResolution): string {
  const shape = ratioWithinThree(aspectRatio);
  const ratio = Math.max(shape, 1 / shape);
  const step = (edge: number): number => Math.floor(edge / EDGE_STEP + 1e-9) * EDGE_STEP;
  const short = step(Math.min(Math.sqrt(AREAS[resolution] / ratio), MAX_EDGE / ratio));
  const long = step(short * ratio);
  return shape >= 1 ? `${long}x${short}` : `${short}x${long}`;
}

async function formBody(fields: object, references: Sending['references']): Promise<RequestBody> {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.set(name, String(value));
  for (const [index, { mediaType, content }] of references.entries()) {
    form.append(
      'image[]',
      new Blob([new Uint8Array(content)], { type: mediaType }),
      mediaType.replace('image/', `reference-${index + 1}.`),
    );
  }
  const encoded = new Response(form);
  return {
    type: String(encoded.headers.get('content-type')),
    content: Buffer.from(await encoded.arrayBuffer()),
  };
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
    aspectRatios: [...COMMON_RATIOS, '3:1', '1:3'],
    resolutions: IMAGE_RESOLUTIONS,
    maxReferences: 16,
    async plan({ prompt, aspectRatio, resolution }) {
      await apiKey();
      // stable-diffusion.cpp's server would take settings from this tag, past the approved size.
      if (/<\s*sd_cpp_extra_args/i.test(prompt))
        throw unsupported('Take the <sd_cpp_extra_args> tag out of the prompt.');
      return sizeOf(aspectRatio, resolution);
    },
    async generate({ prompt, size }, sending) {
      const fields = { model, prompt, size, n: 1, output_format: 'png' };
      const edits = sending.references.length > 0;
      const body = edits ? await formBody(fields, sending.references) : jsonBody(fields);
      return submitToImageRoutes(baseUrl, await apiKey(), body, sending);
    },
  };
}
