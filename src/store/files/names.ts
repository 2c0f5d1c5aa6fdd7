import type { Owner } from '../tables.js';

/** A file that a row of the store names. Its key is its path in the home, and in the bucket. */
export interface StoredFile {
  key: string;
  sha256: string;
}

export const imageFolder = ({ scope, appId }: Owner): string => `${scope}/${appId}/images/`;

export const imageFile = (image: Owner & { id: string; sha256: string }): StoredFile => ({
  key: `${imageFolder(image)}${image.id}.png`,
  sha256: image.sha256,
});

export const archiveFolder = ({ scope, appId }: Owner): string => `packages/${scope}/${appId}/`;

export const archiveFile = (owner: Owner, sha256: string): StoredFile => ({
  key: `${archiveFolder(owner)}${sha256}.spkg`,
  sha256,
});
