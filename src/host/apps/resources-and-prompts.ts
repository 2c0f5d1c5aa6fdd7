import { declareCapability, type JsonObject } from '../../sdk/index.js';
import { type Capability, READ_METHODS, type ReadMethod, type ResourcesAndPrompts } from './contract.js';

export const EMPTY_LISTS: Partial<Record<ReadMethod, JsonObject>> = {
  'resources/list': { resources: [] },
  'resources/templates/list': { resourceTemplates: [] },
  'prompts/list': { prompts: [] },
};

/** A read of resources or prompts as a capability, so that it takes the one path. */
export function readCapability(reads: ResourcesAndPrompts | undefined, id: string): Capability | undefined {
  const what = READ_METHODS.find((read) => read === id);
  if (!reads || !what) return undefined;
  return {
    declaration: declareCapability(id, id, {}),
    risk: 'passive',
    definition: id,
    prepare: async (payload) => ({ payload }),
    run: ({ payload }, context) => reads.read(what, payload, context),
  };
}

/** An app's own resources, followed by its images. */
export function withImages(own: ResourcesAndPrompts, images: ResourcesAndPrompts): ResourcesAndPrompts {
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
