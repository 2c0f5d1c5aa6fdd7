import type { HostedApp } from '../../host/index.js';
import type { RuntimeHost } from '../../services/account-host/index.js';
import type { Release } from '../../services/packages/index.js';
import { capabilitiesOf } from './bindings.js';
import type { Contents } from './contents.js';
import { packResources } from './pack-resources.js';
import { type PageHost, pageMethods } from './page-methods.js';

export type StaticHost = PageHost & Pick<RuntimeHost, 'installs' | 'bindImages'>;
export type Unpack = (archive: Buffer) => Promise<ReadonlyMap<string, Buffer>>;

/** An installed package as an app. */
export function staticApp(host: StaticHost, { declared, sha256 }: Release, unpack: Unpack): HostedApp {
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
    start: () => host.agent.apps.refresh(),
    reads: declared.resourcePacks.length > 0 ? packResources(contents) : undefined,
    frame: ui && {
      entry: ui.entry,
      edition: sha256,
      file: async (path) => (await files()).get(path),
      answer: pageMethods(host, contents),
    },
  };
}
