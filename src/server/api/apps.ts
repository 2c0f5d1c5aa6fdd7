import { Router } from 'express';
import * as z from 'zod';
import type { AppSummary, OfferedCapability } from '../../host/apps/summaries.js';
import { createCaller } from '../../host/caller.js';
import type { ApplicationHost } from '../../host/host.js';
import { isLoopback } from '../../sdk/addresses.js';
import type { AppConfiguration } from '../../sdk/contract.js';
import { messageOf } from '../../sdk/errors.js';
import { isContainer, type JsonObject } from '../../sdk/json.js';
import { bearerOf } from '../authentication.js';
import { OPEN_PATH, pageHostname } from '../pages/address.js';
import { Refusal } from '../responses.js';
import { readJson } from './requests.js';

/** Something to paste, to connect a client. It holds no token. */
export interface Snippet {
  client: string;
  text: string;
}

export interface AppDirectory {
  /** Mounts every app of the config; a `stdio` process may have only its own so far. */
  load(): Promise<void>;
  /** Without an app, for the hub. */
  snippets(appId?: string): Snippet[];
}

export interface AppList {
  apps: AppSummary[];
  snippets: Snippet[];
}

export interface AppDetail extends AppSummary {
  capabilities: OfferedCapability[];
  configuration?: Omit<AppConfiguration, 'migrate'>;
  snippets: Snippet[];
}

const PAGE_LINK_MS = 60_000;

const anyObject = z.custom<JsonObject>(isContainer, 'expected an object');
const callShape = z.strictObject({ id: z.string(), parameters: anyObject.optional() });
const changeShape = z.strictObject({
  revision: z.int().nonnegative(),
  values: anyObject,
  credentials: z.record(z.string(), z.string().max(65_536)).optional(),
});

async function detailOf(host: ApplicationHost, appId: string, snippets: Snippet[]): Promise<AppDetail> {
  const offered = await host.capabilities(appId).then(
    (capabilities) => ({ capabilities }),
    (error) => ({
      capabilities: [],
      state: 'unavailable' as const,
      detail: host.app(appId).detail ?? messageOf(error),
    }),
  );
  return { ...host.app(appId), ...offered, configuration: host.declaredConfiguration(appId), snippets };
}

export function appRoutes(host: ApplicationHost, directory: AppDirectory): Router {
  return (
    Router()
      .use('/apps', (_request, _response, next) => directory.load().then(() => next(), next))
      .get('/apps', async (_request, response) => {
        response.json({ apps: await host.describeApps(), snippets: directory.snippets() } satisfies AppList);
      })
      .get('/apps/:app', async ({ params: { app } }, response) => {
        response.json(await detailOf(host, host.app(app).id, directory.snippets(app)));
      })
      // Trying a capability is a call like any other: a gated one goes to the inbox.
      .post('/apps/:app/calls', async (request, response) => {
        const { id, parameters } = await readJson(request, callShape);
        const name: string = response.locals.approver;
        const caller = createCaller({ kind: 'console', identity: name, name });
        response.json(await host.call(request.params.app, id, parameters, { caller }));
      })
      .post('/apps/:app/page', async ({ params: { app }, headers }, response) => {
        const { hostname, port } = new URL(`http://${headers.host}`);
        if (!host.page(app)) throw new Refusal(404, `${app} has no page.`);
        if (!isLoopback(hostname))
          throw new Refusal(
            400,
            'A page opens only from a console at a loopback address. Run "gatehouse console", through ssh -L if need be.',
          );
        const code = await host.desk.createLink(PAGE_LINK_MS, { appId: app, from: bearerOf(headers) });
        response.json({ url: `http://${pageHostname(host, app)}:${port || 80}${OPEN_PATH}?code=${code}` });
      })
      .get('/apps/:app/configuration', async (request, response) => {
        response.json(await host.configuration(request.params.app));
      })
      .put('/apps/:app/configuration', async (request, response) => {
        const { revision, values, credentials } = await readJson(request, changeShape);
        response.json(
          await host.saveConfiguration(
            request.params.app,
            revision,
            values,
            credentials,
            response.locals.approver,
          ),
        );
      })
  );
}
