import { Router } from 'express';
import * as z from 'zod';
import type { AppFrame } from '../../host/index.js';
import { AppContractError, type AppSdkAction, errorReply, type PageOutcome } from '../../sdk/index.js';
import type { ApproverAccess } from '../access.js';
import { bearerOf } from '../authentication.js';
import { FRAME_ROOT, framePurpose } from '../page-address.js';
import { readJson } from '../requests.js';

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

async function frameOf({ agent: { apps } }: ApproverAccess, appId: string): Promise<AppFrame> {
  await apps.refresh();
  const frame = apps.frame(appId);
  if (!frame) throw new AppContractError('UNKNOWN_APP', `${appId} has no page to frame.`);
  return frame;
}

async function answer(
  access: ApproverAccess,
  appId: string,
  { edition, method, params }: z.infer<typeof requestShape>,
): Promise<PageOutcome> {
  try {
    const frame = await frameOf(access, appId);
    if (frame.edition !== edition)
      throw new AppContractError('APP_CHANGED', 'The app was updated or rolled back. Reload its page.');
    return { value: await frame.answer(method, params) };
  } catch (thrown) {
    const { text, error } = access.redact(errorReply(appId, thrown));
    const action =
      ACTIONS[error.code] ?? (error.disposition === 'unknown_after_dispatch' ? 'query-task' : 'none');
    const message = text.replaceAll(access.home, '<home>');
    return { error: { code: error.code, message, retryable: error.retryable, action } };
  }
}

/** The console calls these for the frames that it opened. The page itself has no token and no network. */
export function frameRoutes(access: ApproverAccess): Router {
  return Router()
    .post('/apps/:app/frame', async ({ params: { app }, headers }, response) => {
      const { entry, edition } = await frameOf(access, app);
      const appId = framePurpose(app);
      const code = await access.sessions.createLink(60_000, { appId, from: bearerOf(headers) });
      const token = await access.sessions.signIn(code, appId);
      const src = `${FRAME_ROOT}${app}/${token}/${entry.split('/').map(encodeURIComponent).join('/')}`;
      response.json({ src, edition } satisfies OpenedFrame);
    })
    .post('/apps/:app/frame/requests', async (request, response) => {
      response.json(await answer(access, request.params.app, await readJson(request, requestShape)));
    });
}
