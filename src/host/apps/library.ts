import { declareCapability } from '../../sdk/contract.js';
import type { JsonObject } from '../../sdk/json.js';
import { type Capability, LIBRARY_READS, type Library, type LibraryRead } from '../app.js';

export const EMPTY_LISTS: Partial<Record<LibraryRead, JsonObject>> = {
  'resources/list': { resources: [] },
  'resources/templates/list': { resourceTemplates: [] },
  'prompts/list': { prompts: [] },
};

/** A read of resources or prompts as a capability, so that it takes the one path. */
export function libraryCapability(library: Library | undefined, id: string): Capability | undefined {
  const what = LIBRARY_READS.find((read) => read === id);
  if (!library || !what) return undefined;
  return {
    declaration: declareCapability(id, id, {}),
    risk: 'passive',
    definition: id,
    prepare: async (payload) => ({ payload }),
    run: ({ payload }, context) => library.read(what, payload, context),
  };
}

/** An app's own resources, followed by its images. */
export function withImages(own: Library, images: Library): Library {
  return {
    async read(what, parameters, context) {
      const isImage =
        parameters.cursor !== undefined || /^gatehouse:\/\/[^/]+\/images\//.test(String(parameters.uri));
      const first = await (isImage ? images : own).read(what, parameters, context);
      if (isImage || what !== 'resources/list') return first;
      const [mine, more] = [first.data, (await images.read(what, parameters, context)).data] as [
        JsonObject,
        JsonObject,
      ];
      return { ...first, data: { ...more, resources: [mine.resources ?? [], more.resources ?? []].flat() } };
    },
  };
}
