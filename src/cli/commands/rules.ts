import { timeLeft } from '../../bridge/request-text.js';
import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';
import { withGateway } from '../gateway.js';
import { print, printJson, printTable } from '../output.js';

export const run: Run<{ json?: boolean; revoke?: string }> = ({ options }) =>
  withGateway(options, async ({ host }) => {
    if (options.revoke) await host.rules.revoke(options.revoke, TERMINAL_APPROVER);
    const rules = await host.rules.list();
    const rows = rules.map(({ id, pattern, caller, expiresAt, approver }) => [
      id,
      pattern,
      caller ? [caller.client ?? 'one client', caller.project].filter(Boolean).join(' in ') : 'every caller',
      expiresAt ? timeLeft(expiresAt) : 'for good',
      approver,
    ]);
    if (options.json) printJson({ rules });
    else if (rows.length === 0) print('No decision is remembered.');
    else printTable(['ID', 'ALLOWS', 'FOR', 'LASTS', 'BY'], rows);
    return undefined;
  });
