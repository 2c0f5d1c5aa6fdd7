export type { Observers } from './observe.js';
export { type AgentOptions, agentOffer } from './offer.js';
