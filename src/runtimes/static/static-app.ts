import type { HostedApp } from '../../host/app.js';
import { validateBounded } from '../../host/bounded.js';
import type { ApplicationHost } from '../../host/host.js';
import type { Release } from '../../host/packages/installs.js';
import { capabilitiesOf } from './bindings.js';
import type { Contents } from './contents.js';
import { packLibrary } from './library.js';
import { pageMethods } from './page-methods.js';

export type Unpack = (archive: Buffer) => Promise<ReadonlyMap<string, Buffer>>;

/** An installed package as an app. */
export function staticApp(host: ApplicationHost, { declared, sha256 }: Release, unpack: Unpack): HostedApp {
  const { manifest, invocation, configuration } = declared.app;
  const { id, name, version, permissions, ui } = manifest;
  let unpacked: ReadonlyMap<string, Buffer> | undefined;
  const files: Contents['files'] = async () => {
    unpacked ??= await unpack(await host.installs.archive(id, sha256));
    return unpacked;
  };
  const contents = { declared, files };
  const capabilities = capabilitiesOf(contents, sha256, (declaration) => host.bindImages(id, declaration));
  return {
    id,
    name,
    version,
    permissions,
    configuration,
    description: invocation.description,
    help: invocation.help,
    capabilities: async () => capabilities,
    async checkValues(values) {
      if (configuration) validateBounded(configuration.schema, values);
      return values;
    },
    start: () => host.refreshApps(),
    library: declared.resourcePacks.length > 0 ? packLibrary(contents) : undefined,
    frame: ui && {
      entry: ui.entry,
      edition: sha256,
      file: async (path) => (await files()).get(path),
      answer: pageMethods(host, contents),
    },
  };
}
