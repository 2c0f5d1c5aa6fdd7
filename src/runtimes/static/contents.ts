import { AppContractError, type AppPackage, type AppResourceSnapshot } from '../../sdk/index.js';

export const RESOURCE_BYTES = 64 * 1024;

/** An installed package: what it declares, and its files, which are unpacked and verified at first use. */
export interface Contents {
  declared: AppPackage;
  files(): Promise<ReadonlyMap<string, Buffer>>;
}

interface ResourceText {
  text: string;
  snapshot: AppResourceSnapshot;
}

/** Reads `<pack>/<resource>`. An id has no "/", so a name with more of them finds nothing. */
export function readNamed(contents: Contents, name: string): Promise<ResourceText> {
  const [packId = '', ...rest] = name.split('/');
  return readResource(contents, packId, rest.join('/'));
}

export async function readResource(
  { declared, files }: Contents,
  packId: string,
  resourceId: string,
): Promise<ResourceText> {
  const pack = declared.resourcePacks.find(({ id }) => id === packId);
  const resource = pack?.resources.find(({ id }) => id === resourceId);
  if (!pack || !resource) {
    const known = declared.resourcePacks.flatMap(({ id, resources }) =>
      resources.map((one) => `${id}/${one.id}`),
    );
    throw new AppContractError(
      'UNKNOWN_RESOURCE',
      `There is no such resource. There are: ${known.slice(0, 50).join(', ') || 'none'}.`,
    );
  }
  const content = (await files()).get(resource.path) as Buffer;
  if (content.length > RESOURCE_BYTES)
    throw new AppContractError(
      'LIMIT_EXCEEDED',
      `Only a text of up to 64 KiB can be read, and ${resource.path} is larger.`,
    );
  try {
    return {
      text: new TextDecoder('utf-8', { fatal: true }).decode(content),
      snapshot: { packId, version: pack.version, sha256: resource.sha256 },
    };
  } catch {
    throw new AppContractError(
      'UNKNOWN_RESOURCE',
      `${resource.path} is not text. A page can load it by its path.`,
    );
  }
}
