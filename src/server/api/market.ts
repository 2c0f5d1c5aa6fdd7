import { Router } from 'express';
import * as z from 'zod';
import type { DataChoice } from '../../host/packages/installs.js';
import type { Identity } from '../authentication.js';
import { Refusal } from '../responses.js';
import { readJson } from './requests.js';

/** Data that a package would get from another source, in words. */
export interface DataQuestion {
  /** What there is. */
  data: string;
  from: string;
  to: string;
}

export interface MarketEntry {
  id: string;
  name: string;
  description: string;
  /** The latest version in the market, and the permissions that it wants. */
  offered?: { version: string; permissions: string[] };
  installed?: { version: string; permissions: string[]; signed: boolean; previousVersion?: string };
  updatable: boolean;
  /** Set where the offered version, or the earlier one, needs a choice on the data that is there. */
  foreignData?: { offered?: DataQuestion; previous?: DataQuestion };
}

export interface MarketView {
  /** Absent if the config names no market. */
  url?: string;
  /** Why the market could not be read. What is installed is listed all the same. */
  problem?: string;
  apps: MarketEntry[];
}

export interface MarketOrder {
  /** The version that the person saw. Another is refused. */
  version: string;
  /** The permissions that the person consented to. */
  grants: string[];
  data?: DataChoice;
  approver: string;
}

/** The market and the installed apps, as the command line has them too. */
export interface Shop {
  view(): Promise<MarketView>;
  order(action: 'install' | 'update', appId: string, order: MarketOrder): Promise<unknown>;
  rollback(appId: string, approver: string, choose: () => DataChoice | undefined): Promise<unknown>;
  uninstall(appId: string, approver: string): Promise<unknown>;
}

const data = z.enum(['keep', 'delete']).optional();
const changeShape = z.discriminatedUnion('action', [
  z.strictObject({
    action: z.enum(['install', 'update']),
    version: z.string(),
    grants: z.array(z.string()),
    data,
  }),
  z.strictObject({ action: z.literal('rollback'), data }),
  z.strictObject({ action: z.literal('uninstall') }),
]);

export type MarketChange = z.infer<typeof changeShape>;

export function marketRoutes(openShop: () => Promise<Shop>): Router {
  return Router()
    .use('/market', (_request, response, next) => {
      if ((response.locals.identity as Identity).actor.apps)
        throw new Refusal(403, 'This token is kept to some apps. The market needs one for all of them.');
      next();
    })
    .get('/market', async (_request, response) => {
      response.json(await (await openShop()).view());
    })
    .post('/market/:app', async (request, response) => {
      const change = await readJson(request, changeShape);
      const [shop, { app }, approver] = [await openShop(), request.params, response.locals.approver];
      if ('version' in change) await shop.order(change.action, app, { ...change, approver });
      else if (change.action === 'rollback') await shop.rollback(app, approver, () => change.data);
      else await shop.uninstall(app, approver);
      response.json({ done: change.action });
    });
}
