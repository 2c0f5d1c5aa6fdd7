/** One line of `doctor`. Whatever is not `ok` says how to mend it. */
export interface Finding {
  subject: string;
  status: 'ok' | 'warning' | 'failed';
  message: string;
  mend?: string;
}

export const ok = (subject: string, message: string): Finding => ({ subject, status: 'ok', message });

export const warning = (subject: string, message: string, mend: string): Finding => ({
  subject,
  status: 'warning',
  message,
  mend,
});

export const failed = (subject: string, message: string, mend: string): Finding => ({
  subject,
  status: 'failed',
  message,
  mend,
});
