export type { McpAccess } from './access.js';
export { commandEndpoint, type InvokeCommand } from './command-endpoint.js';
export { shortLine } from './discovery.js';
export { progressRelay } from './progress.js';
export { type AnyMcpServer, clientName, type Edge, registerTools } from './register.js';
export { describeRequest, RUNNER_NOTES, timeLeft, whyItWaitsAgain } from './request-text.js';
export { appSurface, createServer, hubSurface, type Surface } from './surface.js';
export { modesOf } from './tool-request.js';
export { appTools, type Tool } from './tools.js';
