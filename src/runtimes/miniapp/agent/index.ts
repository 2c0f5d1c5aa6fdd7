export { type AgentOptions, agentMethods } from './agent-methods.js';
export type { Observers } from './observe.js';
