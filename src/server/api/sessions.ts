import { Router } from 'express';
import * as z from 'zod';
import type { Role } from '../../sdk/index.js';
import type { Accounts, ApproverAccess, OidcSettings, Principal } from '../access.js';
import { bearerOf } from '../authentication.js';
import { readJson } from '../requests.js';
import { Refusal } from '../responses.js';

export interface SignInOptions {
  /** The host of the issuer, if the console can sign in through one. */
  issuer?: string;
}

export function signInOptionsRoute(oidc: OidcSettings | undefined): Router {
  return Router().get('/sign-in-options', (_request, response) => {
    response.json({ issuer: oidc?.clientId && new URL(oidc.issuer).host } satisfies SignInOptions);
  });
}

/** It needs no token: it trades a one-time code for the browser's token. */
export function signInRoute(accounts: Accounts): Router {
  return Router().post('/session', async (request, response) => {
    const { code } = await readJson(request, z.strictObject({ code: z.string().max(200) }));
    const token = await (await accounts.forPage(code, response))?.sessions.signIn(code);
    if (!token)
      throw new Refusal(
        401,
        'This link has been used, or is too old. Run "gatehouse console" for a new one.',
      );
    response.json({ token });
  });
}

/** Who is signed in, and in which account this request acts. */
export interface SessionView {
  account: string;
  ownAccount: string;
  person?: string;
  role?: Role;
}

export function sessionRoutes({ sessions }: ApproverAccess): Router {
  return Router()
    .get('/session', (_request, response) => {
      const { account: ownAccount, actor }: Principal = response.locals.identity;
      const { person, role } = actor;
      response.json({ account: response.locals.account, ownAccount, person, role } satisfies SessionView);
    })
    .delete('/session', async (request, response) => {
      await sessions.signOut(bearerOf(request.headers));
      response.json({ signedOut: true });
    });
}
