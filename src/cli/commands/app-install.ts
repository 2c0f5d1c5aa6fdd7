import { withGateway } from '../../gateway/index.js';
import { isTerminal, Prompt, print } from '../../platform/index.js';
import { AppContractError } from '../../sdk/index.js';
import { readPackage } from '../../services/market/index.js';
import { assertGranted, type Candidate, manifestOf } from '../../services/packages/index.js';
import { TERMINAL_APPROVER } from '../approver.js';
import type { Run } from '../command.js';
import { dataChooser, describePackage, readArchiveFile } from '../packages/index.js';

interface Options {
  grant?: string[];
  unsigned?: boolean;
  data?: string;
}

async function fromFile(file: string, { unsigned }: Options): Promise<Candidate> {
  if (!unsigned)
    throw new AppContractError(
      'PERMISSION_REQUIRED',
      'Nobody has signed a file, so nothing says who made it. If you trust it, add --unsigned.',
    );
  const archive = await readArchiveFile(file);
  const { declared, sha256 } = await readPackage(archive);
  return { archive, declared, sha256, signed: false };
}

async function consent({ declared }: Candidate, wanted: string[], grants: string[]): Promise<void> {
  print(describePackage(declared));
  if (wanted.some((permission) => !grants.includes(permission)) && isTerminal()) {
    const prompt = new Prompt('Consent', new AbortController().signal);
    const answer = await prompt.ask('Grant these permissions? [y/N] ').finally(() => prompt.close());
    if (/^y(?:es)?$/i.test(answer ?? '')) return;
  }
  assertGranted(wanted, grants);
}

/** `app install` and `app update` differ only in whether the app must be there already. */
export const runAs =
  (action: 'install' | 'update'): Run<Options> =>
  ({ args: [source = ''], options }) =>
    withGateway(options, async (account) => {
      const installer = account.installer();
      const data = dataChooser(options.data);
      const isFile = /[\\/]|\.(?:spkg|zip)$/i.test(source);
      const candidate = await (isFile ? fromFile(source, options) : installer.fetch(source));
      const changed = await installer.activate(action, candidate, TERMINAL_APPROVER, {
        permissions: (wanted) => consent(candidate, wanted, options.grant ?? []),
        data,
      });
      const { id, version } = manifestOf(candidate);
      print(
        changed
          ? `${id} ${version} is installed, and running gateways have it.`
          : `${id} ${version} is installed already.`,
      );
      if (changed) await installer.warnOfSettings(id);
      return undefined;
    });
