import { loadSettings, type Settings } from '../config/load.js';
import { publicUrlOf } from '../config/public-url.js';
import { storeUrlOf } from '../config/store.js';
import { accountNamed, LOCAL } from '../host/accounts/account.js';
import type { Placement } from '../host/files/placement.js';
import { ApplicationHost } from '../host/host.js';
import { Secrets } from '../host/secrets.js';
import { SharedServers } from '../runtimes/mcp/shared-servers.js';
import { AppContractError, messageOf } from '../sdk/errors.js';
import { imageProviderOf, originOf } from './image-provider.js';
import { AppLoader } from './load-apps.js';
import { guardStderr, log } from './log.js';
import { OpenAccounts } from './open-accounts.js';
import { placementOf } from './placement.js';
import { tokensFromEnvironment } from './tokens.js';

export interface GlobalOptions {
  config?: string;
  account?: string;
}

/** One account's host and apps. */
export interface Gateway {
  account: string;
  /** All the accounts of this process. */
  accounts: OpenAccounts;
  publicUrl?: string;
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

/** What the accounts of one process have in common. */
interface Common {
  settings: Settings;
  accounts: OpenAccounts;
  servers: SharedServers;
  placement: Placement;
}

function createGateway(account: string, common: Common, beside?: ApplicationHost): Gateway {
  const secrets = new Secrets(common.settings.secrets);
  const settings = { ...common.settings, secrets, ...(account !== LOCAL && { account }) };
  const { home, config } = settings;
  const host = ApplicationHost.ofAccount(
    accountNamed(account),
    home,
    {
      store: storeUrlOf(settings),
      placement: common.placement,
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
    },
    beside,
  );
  const imageProvider = imageProviderOf(settings, host.storage('images'));
  if (imageProvider) host.registerImages(imageProvider);
  const loader = new AppLoader(host, settings, common.servers, imageProvider && originOf(imageProvider));
  host.refreshApps = () => loader.load();
  return {
    account,
    accounts: common.accounts,
    publicUrl: publicUrlOf(settings),
    host,
    settings,
    log: (message) => log(secrets.redact(message)),
    load: (wanted) => loader.load(wanted),
    syncInstalled: () => loader.syncInstalled(),
    watchModules: () => loader.watch(),
    reloadChanged: () => loader.reloadChanged(),
  };
}

/** Runs `work` with an account's host, which has no apps yet, and closes every host afterwards. */
export async function withGateway<T>(
  { config, account = LOCAL }: GlobalOptions,
  work: (gateway: Gateway) => Promise<T>,
): Promise<T> {
  const settings = await loadSettings(config);
  for (const token of Object.values(tokensFromEnvironment)) settings.secrets.addCredential(token);
  const placement = await placementOf(settings);
  const servers = new SharedServers((appId) => accounts.local.host.storage(appId));
  const accounts: OpenAccounts = new OpenAccounts(
    (name, all, beside) => createGateway(name, { settings, accounts: all, servers, placement }, beside),
    servers,
  );
  const { local } = accounts;
  guardStderr({
    own: (text) => local.settings.secrets.credentials.redact(text),
    all: (text) => accounts.redact(text),
  });
  // A module's stray error must not take the other apps down; all that matters is in the store.
  process.on('uncaughtException', (error) =>
    local.log(accounts.redact(`An error was not handled: ${error?.stack ?? messageOf(error)}`)),
  );

  try {
    if (!(await local.host.team.knows(account))) {
      const message = `There is no account "${account}". It comes to be with its first token or sign-in; "gatehouse accounts" lists them.`;
      throw new AppContractError('INVALID_PARAMETERS', message);
    }
    return await work(accounts.hold(account).gateway);
  } finally {
    await accounts.close();
  }
}
