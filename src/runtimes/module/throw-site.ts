import { fileURLToPath } from 'node:url';
import { AppContractError, messageOf } from '../../sdk/index.js';
import { isAuthored, OWN_FOLDER } from './authored.js';
import { originalOf } from './reporting-throws.js';

// No column: compiling TypeScript keeps only the lines.
const FRAME = /^\s+at (?:async |.*? \()??((?:file:\/\/|\/|[A-Za-z]:[\\/]).*):(\d+):\d+\)?$/gm;
const SYNTAX_ERROR = /^(\w*(?:Parse|Syntax)Error\b.*?)\s*\n (.+:\d+):\d+$/s;
const MISSING_IMPORT = /^(Cannot find module .*)\nRequire stack:\n- (.+)/;

function siteOf(error: unknown, module: string): string | undefined {
  if (!(error instanceof Error)) return undefined;
  for (const [, place = '', line] of String(error.stack).matchAll(FRAME)) {
    const file = place.startsWith('file:') ? fileURLToPath(place) : place;
    if (isAuthored(file, module)) return `${file}:${line}`;
  }
  return siteOf(error.cause, module);
}

/** Separates an error's message, which clients may read, from its file and line, which are for the author. */
export function locate(error: unknown, module: string): { message: string; site?: string } {
  const whole = messageOf(error);
  const site = siteOf(error, module);
  const [, unparsed, place] = SYNTAX_ERROR.exec(whole) ?? [];
  if (unparsed) return { message: unparsed, site: place };
  const [, missing, importer] = MISSING_IMPORT.exec(whole) ?? [];
  return { message: missing ?? whole, site: site ?? importer };
}

/**
 * Whether an uncaught error is the gateway's, in a process that has loaded these modules. The modules get the blame
 * for one whose stack names neither side, and for a coded refusal, which comes of a call to us that was not awaited.
 */
export function isFromGateway(error: unknown, modules: string[]): boolean {
  if (modules.length === 0) return true;
  if (!(error instanceof Error) || error instanceof AppContractError) return false;
  return String(error.stack).includes(OWN_FOLDER.href) && !modules.some((module) => siteOf(error, module));
}

/** Nothing for the host's own refusals, such as of invalid parameters. */
export function describeThrow(call: string, error: unknown, module: string): string | undefined {
  const { message, site } = locate(error, module);
  if (!site && originalOf(error) instanceof AppContractError) return undefined;
  return `${call} threw: ${message}\nat ${site ?? module}`;
}
