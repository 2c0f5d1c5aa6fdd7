import { withGateway } from '../../gateway/index.js';
import { print } from '../../platform/index.js';
import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';

export const run: Run<{ reason?: string }> = ({ args: [id = ''], options }) =>
  withGateway(options, async ({ approver }) => {
    const { digest, appId, capabilityId } = await approver.approvals.get(id);
    await approver.approvals.decide(id, {
      decision: 'deny',
      digest,
      approver: TERMINAL_APPROVER,
      reason: options.reason,
    });
    print(`Denied ${appId}/${capabilityId}.`);
    return undefined;
  });
