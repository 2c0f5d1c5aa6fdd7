import { EMPTY_LISTS, type ResourcesAndPrompts, type RunResult } from '../../host/index.js';
import { AppContractError, MAX_MESSAGE_BYTES } from '../../sdk/index.js';
import type { ImageStore } from './image-store.js';

const PAGE_SIZE = 100;
const MAX_BYTES = Math.floor(MAX_MESSAGE_BYTES * 0.74); // base64 makes it a third larger
const mimeType = 'image/png';

/** An app's stored images as MCP resources, for a client that cannot read their paths. */
export function imageResources(imageStore: ImageStore, appId: string): ResourcesAndPrompts {
  return {
    async read(what, { uri, cursor }, { scope }): Promise<RunResult> {
      const owner = { scope, appId };
      if (what === 'resources/list') {
        const { images, nextCursor } = await imageStore.page(owner, PAGE_SIZE, cursor?.toString());
        const resources = images.map((one) => ({
          uri: one.uri,
          name: `${one.id}.png`,
          mimeType,
          size: one.bytes,
        }));
        return { status: 'success', text: '', data: { resources, ...(nextCursor && { nextCursor }) } };
      }
      const empty = EMPTY_LISTS[what];
      if (empty) return { status: 'success', text: '', data: empty };
      const image = await imageStore.get(owner, String(uri).replace(`gatehouse://${appId}/images/`, ''));
      if (image.bytes > MAX_BYTES) {
        const path = imageStore.hasBucket ? await imageStore.fetchPath(owner, image.id) : image.path;
        throw new AppContractError(
          'LIMIT_EXCEEDED',
          `This image is too large for a message of 8 MiB. It is ${path && `at ${path}, and `}in the console.`,
        );
      }
      const blob = (await imageStore.read(owner, image.id)).toString('base64');
      return { status: 'success', text: '', data: { contents: [{ uri: image.uri, mimeType, blob }] } };
    },
  };
}
