import { basename, resolve } from 'node:path';
import { BUNDLED_IDS, shellWord } from '../../gateway/index.js';
import { AppContractError, toAppId } from '../../sdk/index.js';
import type { Run } from '../command.js';
import { print } from '../stdout.js';
import { linkInstallation, writeTemplate } from '../templates.js';

/** Each kind, with what its `npm start` does. */
const KINDS = new Map([
  ['module', 'serves it, and reloads app.mjs when you save'],
  ['miniapp', 'serves it; its page opens from the console'],
  ['static', 'packs, installs and serves it; its page opens from the console'],
]);

const refuse = (message: string): AppContractError => new AppContractError('INVALID_PARAMETERS', message);

export const run: Run<{ kind?: string }> = async ({ args: [dir = ''], options: { kind = 'module' } }) => {
  if (!KINDS.has(kind)) throw refuse(`--kind takes one of ${[...KINDS.keys()].join(', ')}.`);
  const folder = resolve(dir);
  const id = toAppId(basename(folder));
  if (kind === 'static' && BUNDLED_IDS.includes(id))
    throw refuse(`"${id}" is a bundled app's id, so a package cannot have it. Choose another folder name.`);
  // Only what needs no escaping in JSON, JavaScript or HTML.
  const name =
    basename(folder)
      .replace(/[^\p{L}\p{M}\p{N}._-]+/gu, ' ')
      .trim() || id;
  await writeTemplate(kind, folder, { id, name });
  await linkInstallation(folder, kind === 'module' ? ['gatehouse-mcp', 'zod'] : ['gatehouse-mcp']);
  print(
    [
      `Created the ${kind} app ${id} in ${folder}`,
      `  cd ${shellWord(dir)}`,
      '  npm test',
      `  npm start    # ${KINDS.get(kind)}`,
    ].join('\n'),
  );
};
