export { AppCatalog } from './catalog.js';
export { appHelp, formatAppCommand, type ParsedAppCommand, parseAppCommand } from './commands.js';
export {
  type AppCapability,
  type AppConfiguration,
  type AppCredentialSlot,
  type AppInvocationContract,
  type AppManifest,
  type AppSchema,
  type RegisteredApp,
  SDK_VERSION,
} from './contract.js';
export * from './create-app.js';
export {
  AppContractError,
  type AppErrorOptions,
  type Diagnostic,
  type DiagnosticIssue,
  type Disposition,
} from './errors.js';
export * from './images.js';
export type { Infer, InputSchema } from './input.js';
export type { JsonObject, JsonValue } from './json.js';
export type * from './miniapp.js';
export type * from './miniapp-agent.js';
export { type AppPackage, appPackageSchema, validateAppPackage } from './package.js';
export type { AppCommandReply, AppErrorReply, AppReply, ContentBlock } from './reply.js';
export {
  type AppResourcePack,
  type AppResourceSnapshot,
  appResourcePackSchema,
  safeAppPath,
} from './resource-pack.js';
export { validateAppSchema, validateAppValue } from './schema.js';
export * from './tasks.js';
