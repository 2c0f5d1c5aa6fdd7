import type { Incoming, Method, Offer } from '../broker.js';
import { requestCancelled } from '../errors.js';
import type { Family } from '../protocol.js';
import type { ToolAccess } from './tool-access.js';

/** A list does no work of a tool's, so it may come before activation, and can simply be left when it is cancelled. */
function listing(list: () => Promise<unknown>): Method {
  const answer = ({ signal }: Incoming): Promise<unknown> =>
    new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => reject(requestCancelled()));
      list().then(resolve, reject);
    });
  return { beforeActivation: true, answer };
}

export function toolOffer(access: ToolAccess, clients: Family[]): Offer {
  const tool: Offer['methods'] = {
    'tool.list': listing(() => access.list()),
    'tool.call': { answer: ({ params, signal }) => access.call(params.name, params.input, signal) },
    'tool.request': { answer: ({ params, signal }) => access.request(params.names, signal) },
  };
  const connector: Offer['methods'] = {
    'connector.list': listing(() => access.listConnectors()),
    'connector.call': {
      answer: ({ params, signal }) => access.callConnector(params.toolRef, params.input, signal),
    },
  };
  return {
    methods: { ...(clients.includes('tool') && tool), ...(clients.includes('connector') && connector) },
  };
}
