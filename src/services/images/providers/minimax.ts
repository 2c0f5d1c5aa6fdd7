import { AppContractError, IMAGE_RESOLUTIONS } from '../../../sdk/index.js';
import type { AppImageProvider } from '../provider.js';
import { COMMON_RATIOS, type ProviderSettings, ratioWithinThree } from './settings.js';
import { jsonBody, submitToImageRoutes } from './submit.js';

export function minimax({
  model,
  baseUrl = 'https://api.minimax.io/v1',
  apiKey,
}: ProviderSettings): AppImageProvider {
  return {
    id: 'minimax',
    model,
    endpoint: baseUrl,
    aspectRatios: [...COMMON_RATIOS, '3:1', '1:3'],
    resolutions: IMAGE_RESOLUTIONS,
    maxReferences: 16,
    async plan({ aspectRatio, resolution }) {
      await apiKey();
      if (model.startsWith('image-01')) {
        throw new AppContractError(
          'CAPABILITY_UNAVAILABLE',
          `${model} has an older route that is not supported. A person must set images.model to an H3 model.`,
        );
      }
      ratioWithinThree(aspectRatio);
      return resolution;
    },
    async generate({ prompt, aspectRatio, size }, sending) {
      const images = sending.references.map(({ mediaType, content }) => ({
        image_url: `data:${mediaType};base64,${content.toString('base64')}`,
      }));
      const edits = images.length > 0;
      // Without `area` it would make, and charge for, 4K.
      const fields = {
        model,
        prompt,
        n: 1,
        area: size,
        aspect_ratio: aspectRatio,
        output_format: 'png',
        response_format: 'b64_json',
      };
      const body = jsonBody({ ...fields, ...(edits && { images }) });
      return submitToImageRoutes(baseUrl, await apiKey(), body, sending);
    },
  };
}
