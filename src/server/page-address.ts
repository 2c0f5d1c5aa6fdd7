import type { IncomingMessage } from 'node:http';
import { sha256 } from '../platform/index.js';
import type { ApproverAccess } from './access.js';

export const OPEN_PATH = '/__mavis/open';

/** Browsers resolve every name under `.localhost` to this machine. It is stable, so a page keeps its storage. */
export function pageHostname({ appFolder }: Pick<ApproverAccess, 'appFolder'>, appId: string): string {
  return `${appId.replace(/[._]/g, '-').slice(0, 40)}-${sha256(appFolder(appId)).slice(0, 10)}.localhost`;
}

/** Other names under `.localhost` are the person's own, for the gateway itself. */
export function isForAppPage({ headers }: IncomingMessage): boolean {
  return /-[0-9a-f]{10}\.localhost(?::\d+)?$/.test(headers.host ?? '');
}

export const FRAME_ROOT = '/frames/';

/** What a frame's token is for. It reads the package's files, and nothing else. */
export const framePurpose = (appId: string): string => `frame of ${appId}`;

export function isForFrame({ url }: IncomingMessage): boolean {
  return url?.startsWith(FRAME_ROOT) ?? false;
}
