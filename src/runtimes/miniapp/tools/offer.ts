import type { Offer } from '../broker.js';
import type { Family } from '../protocol.js';
import type { ToolAccess } from './tool-access.js';

export function toolOffer(access: ToolAccess, clients: Family[]): Offer {
  const tool: Offer['methods'] = {
    'tool.list': { beforeActivation: true, answer: ({ signal }) => access.list(signal) },
    'tool.call': { answer: ({ params, signal }) => access.call(params.name, params.input, signal) },
    'tool.request': { answer: ({ params, signal }) => access.request(params.names, signal) },
  };
  const connector: Offer['methods'] = {
    'connector.list': { beforeActivation: true, answer: ({ signal }) => access.listConnectors(signal) },
    'connector.call': {
      answer: ({ params, signal }) => access.callConnector(params.toolRef, params.input, signal),
    },
  };
  return {
    methods: { ...(clients.includes('tool') && tool), ...(clients.includes('connector') && connector) },
  };
}
