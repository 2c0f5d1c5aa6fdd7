import { Router } from 'express';
import * as z from 'zod';
import type { ApplicationHost } from '../../host/host.js';
import { bearerOf } from '../authentication.js';
import { Refusal } from '../responses.js';
import { readJson } from './requests.js';

/** The only part of the API that is open: it trades a one-time code for the browser's token. */
export function signInRoute(host: ApplicationHost): Router {
  return Router().post('/session', async (request, response) => {
    const { code } = await readJson(request, z.strictObject({ code: z.string().max(200) }));
    const token = await host.desk.signIn(code);
    if (!token)
      throw new Refusal(
        401,
        'This link has been used, or is too old. Run "gatehouse console" for a new one.',
      );
    response.json({ token });
  });
}

export function signOutRoute(host: ApplicationHost): Router {
  return Router().delete('/session', async (request, response) => {
    await host.desk.signOut(bearerOf(request.headers));
    response.json({ signedOut: true });
  });
}
