import { timeLeft } from '../../bridge/index.js';
import { withGateway } from '../../gateway/index.js';
import { type Run, TERMINAL_APPROVER } from '../command.js';
import { print, printJson, printTable } from '../stdout.js';

export const run: Run<{ json?: boolean; revoke?: string }> = ({ options }) =>
  withGateway(options, async ({ approver }) => {
    if (options.revoke) await approver.rules.revoke(options.revoke, TERMINAL_APPROVER);
    const rules = await approver.rules.list();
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
  });
