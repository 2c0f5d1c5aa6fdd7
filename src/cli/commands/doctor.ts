import { existsSync } from 'node:fs';
import { checkClients, checkGateway, type Finding, failed, ok } from '../../clients/index.js';
import { type GatewayOptions, withGateway } from '../../gateway/index.js';
import { print, printJson } from '../../platform/index.js';
import { codeOf, messageOf } from '../../sdk/index.js';
import { EXIT_FAILED, type Run } from '../command.js';

const checkConfig = (file: string): Finding =>
  ok('config', existsSync(file) ? file : `the defaults, as there is no ${file}`);

async function examine(options: GatewayOptions): Promise<Finding[]> {
  try {
    return await withGateway(options, async (account) => [
      checkConfig(account.settings.document.file),
      ...(await checkGateway(account)),
      ...(await checkClients(account.settings)),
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
