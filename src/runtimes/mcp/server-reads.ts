import { EMPTY_LISTS, type ResourcesAndPrompts } from '../../host/index.js';
import { AppContractError, codeOf, errorReply } from '../../sdk/index.js';
import type { ServerInstances } from './instances.js';

const METHOD_NOT_FOUND = -32601;

/** A server's resources and prompts. Clients list them when they connect, which must not start a server that has none. */
export function serverReads(appId: string, instances: ServerInstances): ResourcesAndPrompts {
  return {
    async read(what, parameters, context) {
      const part = what.startsWith('prompts') ? 'prompts' : 'resources';
      const empty = EMPTY_LISTS[what];
      const upstream = instances.of(context.caller);
      if (!(await upstream.known()).listing[part]) {
        if (empty) return { status: 'success', text: '', data: empty };
        throw new AppContractError('CAPABILITY_UNAVAILABLE', `${appId} has no ${part}.`);
      }
      try {
        // These fields belong to the hop between us and the server.
        const {
          _meta,
          resultType: _type,
          ttlMs: _ttl,
          cacheScope: _scope,
          ...data
        } = await upstream.read(what, parameters, context);
        return { status: 'success', text: '', data };
      } catch (error) {
        const rpcCode = Number(codeOf(error instanceof Error ? error.cause : undefined));
        if (empty && rpcCode === METHOD_NOT_FOUND) return { status: 'success', text: '', data: empty };
        return { ...errorReply(appId, error), ...(rpcCode < 0 && { data: { rpcCode } }) };
      }
    },
    watch(onChange) {
      instances.watchers.add(onChange);
      return () => instances.watchers.delete(onChange);
    },
  };
}
