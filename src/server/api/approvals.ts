import { Router } from 'express';
import * as z from 'zod';
import { choicesInWords, type DescribedRule, describeRule, whyItAsks } from '../../bridge/index.js';
import { type ApprovalRequest, REMEMBER_CHOICES, type Remember } from '../../host/index.js';
import type { ApproverAccess } from '../access.js';
import { readJson } from '../requests.js';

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

/** A request, with its reason and its choices in words. */
export type DescribedRequest = ApprovalRequest & {
  because: string[];
  choices: Partial<Record<Remember, string>>;
};

export type RememberedRule = DescribedRule;

const reviewOf = (request: ApprovalRequest): DescribedRequest => ({
  ...request,
  because: whyItAsks(request),
  choices: choicesInWords(request),
});

export function approvalRoutes({ approvals, rules, agent }: ApproverAccess): Router {
  return (
    Router()
      // With all its apps, this process may be able to run a request whose owner is gone.
      .use('/approvals', async (_request, _response, next) => {
        if (await approvals.anyWithoutRunner()) await agent.apps.refresh();
        next();
      })
      .get('/approvals/:id', async (request, response) => {
        response.json(reviewOf(await approvals.get(request.params.id)));
      })
      .get('/approvals', async (_request, response) => {
        response.json({ approvals: (await approvals.list()).map(reviewOf) });
      })
      .get('/rules', async (_request, response) => {
        response.json({ rules: (await rules.list()).map(describeRule) });
      })
      .delete('/rules/:id', async (request, response) => {
        await rules.revoke(request.params.id, response.locals.approver);
        response.json({ revoked: request.params.id });
      })
      .post('/approvals/:id', async (request, response) => {
        const decision = await readJson(request, decisionShape);
        const approver: string = response.locals.approver;
        const { id, taskId, runner } = await approvals.decide(request.params.id, { ...decision, approver });
        response.json({ id, taskId, decision: decision.decision, runner });
      })
  );
}
