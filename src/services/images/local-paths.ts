import { isContainer, isJsonObject, type JsonValue } from '../../sdk/index.js';
import type { ImageStore } from './image-store.js';

/** Rewrites the image paths in a result that another replica stored, to paths in this home. */
export async function localizePaths(images: ImageStore, scope: string, value: JsonValue): Promise<void> {
  if (!isContainer(value)) return;
  if (isJsonObject(value) && typeof value.path === 'string' && typeof value.uri === 'string') {
    const [, appId, id] = /^gatehouse:\/\/([^/]+)\/images\/(\w+)$/.exec(value.uri) ?? [];
    if (id) value.path = await images.fetchPath({ scope, appId }, id);
  }
  for (const part of Object.values(value)) await localizePaths(images, scope, part as JsonValue);
}
