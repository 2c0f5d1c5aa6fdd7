import { AppContractError } from '../../sdk/errors.js';
import { MAX_MESSAGE_BYTES } from '../../sdk/json.js';
import type { Library, RunResult } from '../app.js';
import { EMPTY_LISTS } from '../apps/library.js';
import type { Gallery } from './gallery.js';

const PAGE_SIZE = 100;
const MAX_BYTES = Math.floor(MAX_MESSAGE_BYTES * 0.74); // base64 makes it a third larger
const mimeType = 'image/png';

/** An app's stored images as MCP resources, for a client that cannot read their paths. */
export function imageLibrary(gallery: Gallery, appId: string): Library {
  return {
    async read(what, { uri, cursor }, { scope }): Promise<RunResult> {
      const owner = { scope, appId };
      if (what === 'resources/list') {
        const { images, nextCursor } = await gallery.page(owner, PAGE_SIZE, cursor?.toString());
        const resources = images.map(({ uri: address, id, bytes }) => ({
          uri: address,
          name: `${id}.png`,
          mimeType,
          size: bytes,
        }));
        return { status: 'success', text: '', data: { resources, ...(nextCursor && { nextCursor }) } };
      }
      const empty = EMPTY_LISTS[what];
      if (empty) return { status: 'success', text: '', data: empty };
      const image = await gallery.get(owner, String(uri).replace(`gatehouse://${appId}/images/`, ''));
      if (image.bytes > MAX_BYTES) {
        const path = gallery.hasBucket ? await gallery.fetchPath(owner, image.id) : image.path;
        throw new AppContractError(
          'LIMIT_EXCEEDED',
          `This image is too large for a message of 8 MiB. It is ${path && `at ${path}, and `}in the console.`,
        );
      }
      const blob = (await gallery.read(owner, image.id)).toString('base64');
      return { status: 'success', text: '', data: { contents: [{ uri: image.uri, mimeType, blob }] } };
    },
  };
}
