import { isContainer, isJsonObject, type JsonValue } from '../../sdk/index.js';
import type { ImageStore } from './image-store.js';

/** For a store with a bucket. A stored result names its images by their paths in the home that made it, and this gives them in ours. */
export async function localizePaths(images: ImageStore, scope: string, value: JsonValue): Promise<void> {
  if (!isContainer(value)) return;
  if (isJsonObject(value) && typeof value.path === 'string' && typeof value.uri === 'string') {
    const [, appId, id] = /^gatehouse:\/\/([^/]+)\/images\/(\w+)$/.exec(value.uri) ?? [];
    if (id) value.path = await images.fetchPath({ scope, appId }, id);
  }
  for (const part of Object.values(value)) await localizePaths(images, scope, part as JsonValue);
}
