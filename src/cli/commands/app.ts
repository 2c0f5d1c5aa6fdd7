import { join } from 'node:path';
import { JsoncDocument, withGateway } from '../../gateway/index.js';
import { AppContractError, type AppPackage, IMAGE_PERMISSION, visibleLine } from '../../sdk/index.js';
import { PROJECT_FILE } from '../../services/market/index.js';
import {
  assertGranted,
  type Candidate,
  type ChooseData,
  type DataChoice,
  manifestOf,
  readPackageFile,
  writePackageFile,
} from '../../services/packages/index.js';
import { type Run, TERMINAL_APPROVER } from '../command.js';
import { askOnce, isYes } from '../prompt.js';
import { print, printJson } from '../stdout.js';

const meaningOf = (permission: string): string =>
  permission === IMAGE_PERMISSION
    ? 'generate paid images, under your rules and budget'
    : 'unknown here, and grants nothing';

/** Each line is one line, so that an author's text cannot pass for a line of ours. */
function describePackage({ app: { manifest, invocation }, bindings, files }: AppPackage): string {
  const permissions = manifest.permissions.map((permission) => `${permission} (${meaningOf(permission)})`);
  return [
    `${manifest.id} ${manifest.version}: ${manifest.name}. ${invocation.description.slice(0, 300)}`,
    `  Capabilities: ${Object.entries(bindings)
      .map(([id, binding]) => `${id} (${binding})`)
      .join(', ')}`,
    `  Files: ${Object.keys(files).length}`,
    `  Permissions: ${permissions.join(', ') || 'none'}`,
  ]
    .map(visibleLine)
    .join('\n');
}

const isChoice = (text: string | undefined): text is DataChoice => text === 'keep' || text === 'delete';

// Only a whole word counts, so that a "y" out of habit neither gives data away nor deletes it.
const DATA_QUESTION =
  'Type "keep" to give it to this package, "delete" to delete it for good, or nothing to stop: ';

/** Takes the choice on data from another source from `--data`, or else from the person at the terminal. */
function dataChooser(option: string | undefined): ChooseData {
  if (option !== undefined && !isChoice(option))
    throw new AppContractError('INVALID_PARAMETERS', '--data takes keep or delete.');
  return async ({ data, from, to }) => {
    const lines = [
      `This id has data from another source: ${data}.`,
      `  The data is from ${from}.`,
      `  This package is from ${to}.`,
    ];
    print(lines.map(visibleLine).join('\n'));
    const choice = option ?? (await askOnce(DATA_QUESTION))?.toLowerCase();
    if (isChoice(choice)) return choice;
    throw new AppContractError(
      'PERMISSION_REQUIRED',
      'The package would get data from another source, and nothing was changed. Add --data keep to give it that data, or --data delete to delete the data for good.',
    );
  };
}

export const check: Run<{ json?: boolean }> = async ({ args: [file = ''], options }) => {
  const { declared, sha256 } = await readPackageFile(file);
  if (options.json) printJson({ sha256, ...declared });
  else print(`${describePackage(declared)}\nThe package is valid. SHA-256 ${sha256}`);
};

export const pack: Run<{ out?: string }> = async ({ args: [folder = ''], options }) => {
  const project = await JsoncDocument.read(join(folder, PROJECT_FILE));
  const { id, version, file, sha256, leftOut } = await writePackageFile(folder, project, options.out);
  if (leftOut.length > 0) print(visibleLine(`Left out as hidden or temporary: ${leftOut.join(', ')}`));
  print(`Packed ${id} ${version} into ${file}\nSHA-256 ${sha256}`);
};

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
  return readPackageFile(file);
}

async function consent({ declared }: Candidate, wanted: string[], grants: string[]): Promise<void> {
  print(describePackage(declared));
  const asksMore = wanted.some((permission) => !grants.includes(permission));
  if (asksMore && isYes(await askOnce('Grant these permissions? [y/N] '))) return;
  assertGranted(wanted, grants);
}

/** `app install` and `app update` differ only in whether the app must be there already. */
const installAs =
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
    });

export const install = installAs('install');
export const update = installAs('update');

export const rollback: Run<{ data?: string }> = ({ args: [appId = ''], options }) =>
  withGateway(options, async (account) => {
    const installer = account.installer();
    const { version } = manifestOf(
      await installer.rollback(appId, TERMINAL_APPROVER, dataChooser(options.data)),
    );
    print(`${appId} is back at ${version}.`);
    await installer.warnOfSettings(appId);
  });

export const uninstall: Run = ({ args: [appId = ''], options }) =>
  withGateway(options, async (account) => {
    await account.installer().uninstall(appId, TERMINAL_APPROVER);
    print(
      `${appId} is uninstalled, and its remembered decisions have ended. Its data is kept, and comes back if you install it again from the same source.`,
    );
  });
