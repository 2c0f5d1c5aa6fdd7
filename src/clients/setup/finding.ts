/** One line of `doctor`. Whatever is not `ok` says how to mend it. */
export interface Finding {
  subject: string;
  status: 'ok' | 'warning' | 'failed';
  message: string;
  mend?: string;
}

export const ok = (subject: string, message: string): Finding => ({ subject, status: 'ok', message });

const problem =
  (status: Finding['status']) =>
  (subject: string, message: string, mend: string): Finding => ({ subject, status, message, mend });

export const warning = problem('warning');
export const failed = problem('failed');
