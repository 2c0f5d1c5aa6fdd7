import type { MountOptions } from '../../host/index.js';
import {
  AppCatalog,
  AppContractError,
  type AppDefinition,
  isRecord,
  LOCAL,
  type RegisteredApp,
} from '../../sdk/index.js';
import type { RuntimeHost } from '../../services/account-host/index.js';
import { definedApp } from './defined-app.js';
import { type ApplicationProvider, providerApp } from './provider-app.js';
import { reportingThrows } from './reporting-throws.js';

type ModuleHost = Pick<RuntimeHost, 'mount' | 'unmount' | 'bindImages' | 'checkConfiguration'>;

/** Adds an app in the short form of `createApp`. */
export function mountDefinition(host: ModuleHost, app: AppDefinition, options: MountOptions): void {
  host.mount(reportingThrows(definedApp(app, host.bindImages), options), options);
}

/** Adds a declared app with its hand-written provider. */
export function mountProvider(
  host: ModuleHost,
  registration: RegisteredApp,
  provider: ApplicationProvider,
  options: MountOptions,
): void {
  host.mount(reportingThrows(providerApp(registration, provider), options), options);
}

function mountExport(host: ModuleHost, exported: unknown, options: MountOptions, account: string): string {
  if (isRecord(exported) && 'capabilities' in exported) {
    const app = exported as unknown as AppDefinition;
    mountDefinition(host, app, options);
    return app.id;
  }
  if (!isRecord(exported) || !('registration' in exported)) {
    throw new AppContractError(
      'INVALID_APP',
      'Its default export must be createApp({ … }) or { registration, provider }.',
    );
  }
  const written = exported.registration as RegisteredApp;
  const registration = new AppCatalog([written]).get(written.manifest.id); // the catalog checks it
  if (account !== LOCAL) {
    throw new AppContractError(
      'INVALID_APP',
      'A hand-written provider keeps one list of tasks and is not told the account, so it serves only the local one. Write it with createApp.',
    );
  }
  mountProvider(host, registration, exported.provider as ApplicationProvider, options);
  return registration.manifest.id;
}

/** Adds a module's default export to an account's host, in either of its two forms. */
export async function mountModule(
  host: ModuleHost,
  exported: unknown,
  options: MountOptions,
  account: string,
): Promise<void> {
  const appId = mountExport(host, exported, options, account);
  try {
    await host.checkConfiguration(appId);
  } catch (error) {
    await host.unmount(appId);
    throw error;
  }
}

/** The id that an export claims, so that a failure can be reported under it. */
export function claimedId(exported: unknown): unknown {
  const { id, registration } = (exported ?? {}) as { id?: unknown; registration?: Partial<RegisteredApp> };
  return id ?? registration?.manifest?.id;
}
