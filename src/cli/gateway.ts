import { loadSettings, type Settings } from '../config/load.js';
import { storeUrlOf } from '../config/store.js';
import { sha256 } from '../host/digest.js';
import { ApplicationHost } from '../host/host.js';
import { AppCatalog } from '../sdk/catalog.js';
import { messageOf } from '../sdk/errors.js';
import { imageProviderOf, originOf } from './image-provider.js';
import { AppLoader } from './load-apps.js';
import { log, redactStderr } from './output.js';
import { tokensFromEnvironment } from './tokens.js';

/** The one account of a single user. */
const LOCAL_SCOPE = sha256('gatehouse local account');

export interface GlobalOptions {
  config?: string;
}

export interface Gateway {
  host: ApplicationHost;
  settings: Settings;
  /** Writes to stderr, without secrets. */
  log(message: string): void;
  /** Mounts one app of the config, or all. */
  load(wanted?: string): Promise<void>;
  /** Follows what other processes have installed, if this one serves installed apps. */
  syncInstalled(): Promise<void>;
  /** Modules that load from now on can be reloaded. */
  watchModules(): Promise<void>;
  /** Reloads the watched modules whose files have changed. */
  reloadChanged(): Promise<void>;
}

/** Runs `work` with a host that has no apps yet, and closes that host afterwards. */
export async function withGateway<T>(
  { config: configOption }: GlobalOptions,
  work: (gateway: Gateway) => Promise<T>,
): Promise<T> {
  const settings = await loadSettings(configOption);
  const { home, config, secrets } = settings;
  for (const token of Object.values(tokensFromEnvironment)) secrets.addCredential(token);
  redactStderr((text) => secrets.credentials.redact(text));
  const host = new ApplicationHost(new AppCatalog(), home, () => LOCAL_SCOPE, {
    store: storeUrlOf(settings),
    rules: config.rules,
    mode: config.approvals.mode,
    inClient: config.approvals.inClient,
    timing: {
      approvalMs: Math.round(config.approvals.waitMinutes * 60_000),
      deadlineMs: config.deadlineMinutes * 60_000,
    },
    dailyImageBudget: config.images?.dailyBudget,
    secrets,
    secretKey: tokensFromEnvironment.secretKey,
    log,
  });
  const imageProvider = imageProviderOf(settings, host.storage('images'));
  if (imageProvider) host.registerImages(imageProvider);
  const loader = new AppLoader(host, settings, imageProvider && originOf(imageProvider));
  host.refreshApps = () => loader.load();
  const gateway: Gateway = {
    host,
    settings,
    log: (message) => log(secrets.redact(message)),
    load: (wanted) => loader.load(wanted),
    syncInstalled: () => loader.syncInstalled(),
    watchModules: () => loader.watch(),
    reloadChanged: () => loader.reloadChanged(),
  };
  // A module's stray error must not take the other apps down; all that matters is in the store.
  process.on('uncaughtException', (error) =>
    gateway.log(`An error was not handled: ${error?.stack ?? messageOf(error)}`),
  );

  try {
    return await work(gateway);
  } finally {
    await host.close();
  }
}
