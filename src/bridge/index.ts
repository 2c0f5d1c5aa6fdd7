export { commandEndpoint, type InvokeCommand } from './command-endpoint.js';
export { shortLine } from './discovery.js';
export type { McpAccess } from './mcp-access.js';
export { type AnyMcpServer, registerTools } from './register.js';
export { clientName, readRequestMeta, type TransportContext } from './request-meta.js';
export { describeRequest, RUNNER_NOTES, timeLeft, whyItWaitsAgain } from './request-text.js';
export * from './rule-text.js';
export * from './server-definition.js';
export { appTools, type Tool } from './tools.js';
