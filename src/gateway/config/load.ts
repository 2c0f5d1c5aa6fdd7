import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { resolvePath, Secrets } from '../../platform/index.js';
import { check } from './check.js';
import { CONFIG_NAME, findHome } from './home.js';
import { JsoncDocument } from './jsonc.js';
import { type Config, configSchema } from './schema.js';
import { Variables } from './variables.js';

export interface Settings {
  home: string;
  config: Config;
  document: JsoncDocument;
  /** The folder that the file's paths start from. */
  baseDir: string;
  /** The file was named, rather than found in the home folder. */
  named: boolean;
  /** The account that these secrets are of, unless that is the local one. */
  account?: string;
  secrets: Secrets;
  variables: Variables;
}

/** Never the working directory: a client may start us inside someone else's repository. */
export function findConfig(option: string | undefined): { file: string; named: boolean } {
  const named = option || process.env.GATEHOUSE_CONFIG;
  return { file: named ? resolvePath('.', named) : join(findHome(), CONFIG_NAME), named: Boolean(named) };
}

export async function loadSettings(option: string | undefined): Promise<Settings> {
  const { file, named } = findConfig(option);
  const document = named || existsSync(file) ? await JsoncDocument.read(file) : new JsoncDocument(file, '{}');
  // A file that was cut short must not drop its rules in silence.
  if (document.isEmpty)
    throw document.errorAt([], 'The file is empty. Restore it, or write {} for the defaults.');
  const secrets = new Secrets();
  return {
    home: findHome(),
    config: check(document, configSchema),
    document,
    baseDir: dirname(file),
    named,
    secrets,
    variables: new Variables(document, secrets),
  };
}
