import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';
import { withGateway } from '../gateway.js';
import { print } from '../output.js';

export const run: Run<{ reason?: string }> = ({ args: [id = ''], options }) =>
  withGateway(options, async ({ host }) => {
    const { digest, appId, capabilityId } = await host.approvals.get(id);
    await host.approvals.decide(id, {
      decision: 'deny',
      digest,
      approver: TERMINAL_APPROVER,
      reason: options.reason,
    });
    print(`Denied ${appId}/${capabilityId}.`);
    return undefined;
  });
