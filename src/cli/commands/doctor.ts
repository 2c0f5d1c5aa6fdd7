import { runChecks } from '../../clients/index.js';
import { EXIT_FAILED, type Run } from '../command.js';
import { print, printJson } from '../stdout.js';

export const run: Run<{ json?: boolean }> = async ({ options }) => {
  const checks = await runChecks(options);
  const healthy = checks.every(({ status }) => status !== 'failed');
  if (options.json) printJson({ ok: healthy, checks });
  else
    for (const { status, subject, message, mend } of checks) {
      const text = [`${subject}: ${message}`, ...(mend ? [mend] : [])].join('\n');
      print(status.padEnd(9) + text.replaceAll('\n', `\n${' '.repeat(9)}`));
    }
  return healthy ? undefined : EXIT_FAILED;
};
