import { existsSync } from 'node:fs';
import { codeOf, messageOf } from '../../sdk/errors.js';
import { EXIT_FAILED, type Run } from '../command.js';
import { type GlobalOptions, withGateway } from '../gateway.js';
import { print, printJson } from '../output.js';
import { checkClients } from '../setup/client-checks.js';
import { type Finding, failed, ok } from '../setup/finding.js';
import { checkGateway } from '../setup/gateway-checks.js';

const checkConfig = (file: string): Finding =>
  ok('config', existsSync(file) ? file : `the defaults, as there is no ${file}`);

async function examine(options: GlobalOptions): Promise<Finding[]> {
  try {
    return await withGateway(options, async (gateway) => [
      checkConfig(gateway.settings.document.file),
      ...(await checkGateway(gateway)),
      ...(await checkClients(gateway.settings)),
    ]);
  } catch (error) {
    if (codeOf(error) !== 'INVALID_CONFIGURATION') throw error;
    const mend = 'Correct the file. The store, keys and apps are checked once it can be used.';
    return [failed('config', messageOf(error), mend), ...(await checkClients())];
  }
}

export const run: Run<{ json?: boolean }> = async ({ options }) => {
  const checks = await examine(options);
  const healthy = checks.every(({ status }) => status !== 'failed');
  if (options.json) printJson({ ok: healthy, checks });
  else
    for (const { status, subject, message, mend } of checks) {
      const text = [`${subject}: ${message}`, ...(mend ? [mend] : [])].join('\n');
      print(status.padEnd(9) + text.replaceAll('\n', `\n${' '.repeat(9)}`));
    }
  return healthy ? undefined : EXIT_FAILED;
};
