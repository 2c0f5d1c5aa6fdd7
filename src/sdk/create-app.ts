import type { AppConfiguration } from './contract.js';
import type { AppImages } from './images.js';
import type { Infer, InputSchema } from './input.js';
import type { JsonObject } from './json-value.js';
import type { ContentBlock } from './reply.js';
import type { AppOutput, AppProgress } from './tasks.js';

export interface AppContext<Configuration = JsonObject> {
  /** Aborted when the call is cancelled or passes its deadline. */
  readonly signal: AbortSignal;
  progress(progress: AppProgress): void;
  readonly task: { id: string; revision: number };
  /** The W3C trace context of the call, if it has one, to send on with your own requests. */
  readonly traceparent?: string;
  /** The account that the call belongs to. */
  readonly scope: string;
  readonly configuration: Configuration;
  /** The secret that is saved in one of the configuration's `credentialSlots`, if there is one. */
  credential(slot: string): Promise<string | undefined>;
  readonly images: AppImages;
  /** A folder that is private to this app and account. */
  readonly dataDir: string;
  /** The gateway's own folder. An app that takes paths from an agent must refuse those inside it. */
  readonly home: string;
}

export interface CapabilityResult {
  text?: string;
  /** Anything that JSON can hold. */
  data?: unknown;
  content?: ContentBlock[];
  artifacts?: AppOutput[];
  status?: 'success' | 'needs-input';
}

type Awaitable<T> = T | Promise<T>;

interface CapabilityBasics {
  description: string;
  name?: string;
  aliases?: readonly string[];
  examples?: readonly string[];
  requiresConfirmation?: boolean;
  requiresTask?: boolean;
}

interface Direct<Input, Configuration> {
  binding?: undefined;
  prepare?: undefined;
  run(parameters: Infer<Input>, context: AppContext<Configuration>): Awaitable<CapabilityResult>;
}

interface Prepared<Input, Configuration, Payload> {
  binding?: undefined;
  /** Refuses, or returns the payload that is shown, approved and run. It must have no outside effect. */
  prepare(parameters: Infer<Input>, context: AppContext<Configuration>): Awaitable<Payload>;
}

/** Inside `createApp`, TypeScript cannot carry a type from `prepare` to `run`; `createCapability` can. */
interface RunsAnyPayload {
  run: object;
}

/** A capability that the host runs in the app's name. */
interface Bound {
  binding: 'images.generate';
  prepare?: never;
}

export type CapabilityDefinition<Input = InputSchema, Configuration = JsonObject> = CapabilityBasics & {
  input?: Input;
} & (Direct<Input, Configuration> | (Prepared<Input, Configuration, object> & RunsAnyPayload) | Bound);

export interface AppDefinition<
  Inputs = Record<string, InputSchema>,
  ConfigurationSchema extends InputSchema = InputSchema,
> {
  id: string;
  name: string;
  version: string;
  description: string;
  help?: string;
  permissions?: readonly string[];
  configuration?: Omit<AppConfiguration, 'schema'> & { schema: ConfigurationSchema };
  capabilities: { [Id in keyof Inputs]: CapabilityDefinition<Inputs[Id], Infer<ConfigurationSchema>> };
}

/**
 * Gives an app's `run` and `prepare` functions the types of their schemas. It returns its argument.
 *
 * @example
 * export default createApp({
 *   id: 'hello', name: 'Hello', version: '1.0.0', description: 'Greets people.',
 *   capabilities: {
 *     greet: {
 *       description: 'Greet someone.',
 *       input: z.object({ name: z.string() }),
 *       run: ({ name }) => ({ text: `Hello, ${name}!` }),
 *     },
 *   },
 * });
 */
export function createApp<const Inputs, const ConfigurationSchema extends InputSchema>(
  app: AppDefinition<Inputs, ConfigurationSchema>,
): AppDefinition<Inputs, ConfigurationSchema> {
  return app;
}

/**
 * Gives `run` the type of the payload that `prepare` returns. It returns its argument.
 *
 * @example
 * createCapability({
 *   description: 'Delete old logs.',
 *   input: z.object({ days: z.int() }),
 *   prepare: async ({ days }) => ({ files: await logsOlderThan(days) }),
 *   run: async ({ files }) => ({ text: `Deleted ${await remove(files)} logs.` }),
 * });
 */
export function createCapability<
  const Input extends InputSchema,
  Payload extends object,
  Configuration = JsonObject,
>(
  capability: PreparedCapability<Input, Configuration, Payload>,
): PreparedCapability<Input, Configuration, Payload> {
  return capability;
}

type PreparedCapability<Input, Configuration, Payload> = CapabilityBasics &
  Prepared<Input, Configuration, Payload> & {
    input: Input;
    run(payload: Payload, context: AppContext<Configuration>): Awaitable<CapabilityResult>;
  };
