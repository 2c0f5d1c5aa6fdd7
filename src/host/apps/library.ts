import { declareCapability } from '../../sdk/contract.js';
import { type Capability, type HostedApp, LIBRARY_READS } from '../app.js';

/** A read of resources or prompts as a capability, so that it takes the one path. */
export function libraryCapability({ library }: HostedApp, id: string): Capability | undefined {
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
