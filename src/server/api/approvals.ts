import { Router } from 'express';
import * as z from 'zod';
import type { ApplicationHost } from '../../host/host.js';
import { REMEMBER_CHOICES } from '../../host/rules/remember.js';
import type { AppDirectory } from './apps.js';
import { readJson } from './requests.js';

const decisionShape = z.strictObject({
  decision: z.enum(['approve', 'deny']),
  digest: z.string(),
  reason: z.string().max(2000).optional(),
  remember: z
    .union([
      z.enum(REMEMBER_CHOICES),
      z.boolean().transform((yes) => (yes ? ('always' as const) : undefined)),
    ])
    .optional(),
});

export function approvalRoutes(host: ApplicationHost, directory: AppDirectory): Router {
  return (
    Router()
      // With all its apps, this process may be able to run a request whose owner is gone.
      .use('/approvals', async (_request, _response, next) => {
        if (await host.approvals.anyStranded()) await directory.load();
        next();
      })
      .get('/approvals/:id', async (request, response) => {
        response.json(await host.approvals.get(request.params.id));
      })
      .get('/approvals', async (_request, response) => {
        response.json({ approvals: await host.approvals.list() });
      })
      .get('/rules', async (_request, response) => {
        response.json({ rules: await host.rules.list() });
      })
      .delete('/rules/:id', async (request, response) => {
        await host.rules.revoke(request.params.id, response.locals.approver);
        response.json({ revoked: request.params.id });
      })
      .post('/approvals/:id', async (request, response) => {
        const decision = await readJson(request, decisionShape);
        const approver: string = response.locals.approver;
        const { id, taskId, runner } = await host.approvals.decide(request.params.id, {
          ...decision,
          approver,
        });
        response.json({ id, taskId, decision: decision.decision, runner });
      })
  );
}
