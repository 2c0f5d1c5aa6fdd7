import { createHash } from 'node:crypto';

export type PackageFiles = ReadonlyMap<string, Buffer>;

export const hashOf = (content: Uint8Array): string => createHash('sha256').update(content).digest('hex');
