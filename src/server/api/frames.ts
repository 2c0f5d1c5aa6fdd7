import { Router } from 'express';
import * as z from 'zod';
import type { AppFrame } from '../../host/app.js';
import type { ApplicationHost } from '../../host/host.js';
import type { AppSdkAction, PageOutcome } from '../../sdk/app-client.js';
import { AppContractError } from '../../sdk/errors.js';
import { errorReply } from '../../sdk/reply.js';
import { bearerOf } from '../authentication.js';
import { FRAME_ROOT, framePurpose } from '../pages/address.js';
import { readJson } from './requests.js';

export interface OpenedFrame {
  /** On the console's own origin. Its answers carry the sandbox, whoever loads them. */
  src: string;
  /** Goes with each request of the page, so that one from before an update is told to reload. */
  edition: string;
}

const ACTIONS: Record<string, AppSdkAction> = {
  LOGIN_REQUIRED: 'login',
  SESSION_CHANGED: 'reload',
  APP_CHANGED: 'reload',
  UNKNOWN_APP: 'reload',
  STALE_CONFIGURATION: 'resolve-conflict',
  STALE_RECORD: 'resolve-conflict',
};

const requestShape = z.strictObject({
  edition: z.string(),
  method: z.string(),
  params: z.unknown().optional(),
});

async function frameOf(host: ApplicationHost, appId: string): Promise<AppFrame> {
  await host.refreshApps();
  const frame = host.frame(appId);
  if (!frame) throw new AppContractError('UNKNOWN_APP', `${appId} has no page to frame.`);
  return frame;
}

async function answer(
  host: ApplicationHost,
  appId: string,
  { edition, method, params }: z.infer<typeof requestShape>,
): Promise<PageOutcome> {
  try {
    const frame = await frameOf(host, appId);
    if (frame.edition !== edition)
      throw new AppContractError('APP_CHANGED', 'The app was updated or rolled back. Reload its page.');
    return { value: await frame.answer(method, params) };
  } catch (thrown) {
    const { text, error } = host.redact(errorReply(appId, thrown));
    const action =
      ACTIONS[error.code] ?? (error.disposition === 'unknown_after_dispatch' ? 'query-task' : 'none');
    return {
      error: {
        code: error.code,
        message: text.replaceAll(host.root, '<home>'),
        retryable: error.retryable,
        action,
      },
    };
  }
}

/** The console calls these for the frames that it opened. The page itself has no token and no network. */
export function frameRoutes(host: ApplicationHost): Router {
  return Router()
    .post('/apps/:app/frame', async ({ params: { app }, headers }, response) => {
      const { entry, edition } = await frameOf(host, app);
      const appId = framePurpose(app);
      const token = await host.desk.signIn(
        await host.desk.createLink(60_000, { appId, from: bearerOf(headers) }),
        appId,
      );
      response.json({
        src: `${FRAME_ROOT}${app}/${token}/${entry.split('/').map(encodeURIComponent).join('/')}`,
        edition,
      } satisfies OpenedFrame);
    })
    .post('/apps/:app/frame/requests', async (request, response) => {
      response.json(await answer(host, request.params.app, await readJson(request, requestShape)));
    });
}
