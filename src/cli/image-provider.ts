import type { Settings } from '../config/load.js';
import type { AppImageProvider } from '../host/images/provider.js';
import { openai } from '../providers/openai.js';

export function imageProviderOf({
  config: { images },
  variables,
  secrets,
  document,
}: Settings): AppImageProvider | undefined {
  if (!images) return undefined;
  const baseUrl = variables.fill(images.baseUrl, ['images', 'baseUrl'])?.replace(/\/+$/, '');
  if (baseUrl !== undefined && !(URL.canParse(baseUrl) && /^https?:/i.test(baseUrl))) {
    throw document.errorAt(['images', 'baseUrl'], 'expected a URL such as "https://api.openai.com/v1".');
  }
  return openai({
    model: variables.fill(images.model, ['images', 'model']),
    baseUrl,
    async apiKey() {
      const key = variables.fill(images.apiKey, ['images', 'apiKey'])?.trim();
      secrets.add(key);
      if (key || baseUrl) return key; // a local engine needs none
      throw document.errorAt(['images', 'apiKey'], 'a key is needed. Give it as "${OPENAI_API_KEY}".');
    },
  });
}
