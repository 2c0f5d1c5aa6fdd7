/** How the audit trail names a person who acts through the command line. */
export const TERMINAL_APPROVER = 'terminal';
