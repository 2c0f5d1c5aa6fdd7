import type { Capability, HostedApp, MountOptions } from '../../host/index.js';

/** What the app itself threw, under whatever the host wrapped it in. */
export function originalOf(error: unknown): unknown {
  return error instanceof Error && 'disposition' in error && error.cause !== undefined
    ? originalOf(error.cause)
    : error;
}

/** Lets an author see the errors themselves, of which a reply carries only the message. */
export function reportingThrows(app: HostedApp, { onThrow }: MountOptions): HostedApp {
  if (!onThrow) return app;
  const reporting = ([id, capability]: [string, Capability]): [string, Capability] => {
    const report = (error: unknown): never => {
      onThrow(`${app.id}/${id}`, error);
      throw error;
    };
    return [
      id,
      {
        ...capability,
        prepare: (...call) => capability.prepare(...call).catch(report),
        run: (...call) => capability.run(...call).catch(report),
      },
    ];
  };
  let wrapped: ReturnType<HostedApp['capabilities']> | undefined;
  return {
    ...app,
    capabilities(caller) {
      wrapped ??= app.capabilities(caller).then((own) => new Map([...own].map(reporting)));
      return wrapped;
    },
  };
}
