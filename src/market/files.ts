import { createHash } from 'node:crypto';

export type Files = ReadonlyMap<string, Buffer>;

export const hashOf = (content: Uint8Array): string => createHash('sha256').update(content).digest('hex');
