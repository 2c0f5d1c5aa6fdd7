import type { MountOptions } from '../../host/app.js';
import type { ApplicationProvider } from '../../host/apps/provider-app.js';
import type { ApplicationHost } from '../../host/host.js';
import type { RegisteredApp } from '../../sdk/contract.js';
import type { AppDefinition } from '../../sdk/create-app.js';
import { AppContractError } from '../../sdk/errors.js';
import { isRecord } from '../../sdk/json.js';

function add(host: ApplicationHost, exported: unknown, options: MountOptions): string {
  if (isRecord(exported) && 'capabilities' in exported) {
    const app = exported as unknown as AppDefinition;
    host.add(app, options);
    return app.id;
  }
  if (!isRecord(exported) || !('registration' in exported)) {
    throw new AppContractError(
      'INVALID_APP',
      'Its default export must be createApp({ … }) or { registration, provider }.',
    );
  }
  const registration = exported.registration as RegisteredApp;
  host.catalog.add(registration);
  try {
    host.register(registration.manifest.id, exported.provider as ApplicationProvider, options);
  } catch (error) {
    host.catalog.remove(registration.manifest.id);
    throw error;
  }
  return registration.manifest.id;
}

/** Adds a module's default export to the host, in either of its two forms. */
export async function mountModule(
  host: ApplicationHost,
  exported: unknown,
  options: MountOptions,
): Promise<void> {
  const appId = add(host, exported, options);
  try {
    await host.checkConfiguration(appId);
  } catch (error) {
    unmountModule(host, appId);
    throw error;
  }
}

/** At once, so that another version can take its place before any call comes. A module has nothing to stop. */
export function unmountModule(host: ApplicationHost, appId: string): void {
  host.catalog.remove(appId);
  host.unregister(appId);
}

/** The id that an export claims, so that a failure can be reported under it. */
export function claimedId(exported: unknown): unknown {
  const { id, registration } = (exported ?? {}) as { id?: unknown; registration?: Partial<RegisteredApp> };
  return id ?? registration?.manifest?.id;
}
