import { Router } from 'express';
import * as z from 'zod';
import type { ApplicationHost } from '../../host/host.js';
import { readJson } from './requests.js';

const decisionShape = z.strictObject({
  decision: z.enum(['approve', 'deny']),
  digest: z.string(),
  reason: z.string().max(2000).optional(),
});

export function approvalRoutes(host: ApplicationHost): Router {
  return Router()
    .get('/approvals', async (_request, response) => {
      response.json({ approvals: await host.approvals.list() });
    })
    .post('/approvals/:id', async (request, response) => {
      const decision = await readJson(request, decisionShape);
      const approver: string = response.locals.approver;
      const { id, taskId, runner } = await host.approvals.decide(request.params.id, {
        ...decision,
        approver,
      });
      response.json({ id, taskId, decision: decision.decision, runner });
    });
}
