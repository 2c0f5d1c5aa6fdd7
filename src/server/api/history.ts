import { Router } from 'express';
import * as z from 'zod';
import type { ApplicationHost } from '../../host/host.js';
import { readQuery } from './requests.js';

const pageShape = z.strictObject({ app: z.string().optional(), cursor: z.string().optional() });
const detailShape = z.strictObject({ payload: z.literal('omit').optional() });

/** What has happened: tasks, images and the audit trail. */
export function historyRoutes(host: ApplicationHost): Router {
  return Router()
    .get('/tasks', async (request, response) => {
      response.json(await host.tasks.page(readQuery(request, pageShape)));
    })
    .get('/tasks/:id', async (request, response) => {
      const withPayload = readQuery(request, detailShape).payload !== 'omit';
      response.json(await host.tasks.detail(request.params.id, { withPayload }));
    })
    .post('/tasks/:id/cancel', async (request, response) => {
      response.json(await host.tasks.cancel(request.params.id, response.locals.approver));
    })
    .get('/images', async (request, response) => {
      response.json(await host.album.page(readQuery(request, pageShape)));
    })
    .get('/images/:id', async (request, response) => {
      response.type('png').send(await host.album.png(request.params.id));
    })
    .get('/images/:id/thumbnail', async (request, response) => {
      response.type('webp').send(await host.album.thumbnail(request.params.id));
    })
    .get('/approvals/:id/images/:sha256', async ({ params }, response) => {
      response.type('webp').send(await host.album.ofRequest(params.id, params.sha256));
    })
    .get('/audit', async (request, response) => {
      response.json(await host.audit.page({ ...request.query }));
    })
    .get('/audit/chart', async (request, response) => {
      response.json(await host.audit.chart({ ...request.query }));
    });
}
