import { homedir } from 'node:os';
import { basename, dirname, sep } from 'node:path';
import { expandHome, type Secrets } from '../../platform/index.js';
import { isJsonObject, type JsonValue } from '../../sdk/index.js';
import type { JsoncDocument, KeyPath } from './jsonc.js';

// An unclosed default matches too; otherwise each one would be scanned to the end of the text.
const VARIABLE = /\$\$\{|\$\{(?:env:)?([A-Za-z_]\w*|\/)(?:\}|:-([^}]*)\}?)/g;

interface Filling {
  /** These names stay as they are written. */
  kept?: string[];
  /** Gives the caller's project. Without this, `${project}` is an environment variable like any other. */
  project?(): string | undefined;
}

/** Fills in `${VAR}` and `${VAR:-default}`. Each part is filled when it is needed, so a missing variable harms only that part. */
export class Variables {
  /** Those that VS Code and Cursor know besides the environment. */
  readonly #editorVariables: Map<string, string>;

  constructor(
    private readonly document: JsoncDocument,
    private readonly secrets: Secrets,
  ) {
    const folder = dirname(document.file);
    this.#editorVariables = new Map(
      Object.entries({
        userHome: homedir(),
        workspaceFolder: folder,
        workspaceFolderBasename: basename(folder),
        pathSeparator: sep,
        '/': sep,
      }),
    );
  }

  /** `$${` stays as it is written, but for its first `$`. */
  fill<T extends JsonValue | undefined>(value: T, at: KeyPath, filling: Filling = {}): T {
    if (typeof value === 'string') return this.#fillText(value, at, filling) as T;
    if (Array.isArray(value))
      return value.map((item, index) => this.fill(item, [...at, index], filling)) as T;
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [key, this.fill(child, [...at, key], filling)]),
    ) as T;
  }

  #fillText(text: string, at: KeyPath, { kept = [], project }: Filling): string {
    const prompted = /(?<!\$)\$\{input:[^}]{0,200}\}?/.exec(text)?.[0];
    if (prompted)
      throw this.document.errorAt(
        at,
        `only VS Code can ask for ${prompted}. Write "\${NAME}" of an environment variable instead.`,
      );
    return text.replace(VARIABLE, (written, name: string | undefined, fallback: string | undefined) => {
      if (name === undefined) return '${';
      if (!written.endsWith('}'))
        throw this.document.errorAt(
          at,
          `\${${name}:- lacks its closing }. Add it, or write $\${ for a plain \${.`,
        );
      if (project && /^\$\{project[}:]/.test(written)) {
        const folder = project() ?? (fallback === undefined ? undefined : expandHome(fallback));
        if (folder !== undefined) return folder;
        throw this.document.errorAt(
          at,
          'this needs a project, and the caller has none. Start the client in a project\'s folder, over stdio, or give a default, as in "${project:-~}".',
        );
      }
      if (kept.includes(name) && written === `\${${name}}`) return written;
      const inEnvironment = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
      const value = this.#editorVariables.get(name) ?? inEnvironment;
      this.secrets.addVariable(name, inEnvironment);
      const filled = fallback === undefined ? value : value || fallback;
      if (filled !== undefined) return filled;
      throw this.document.errorAt(
        at,
        `the environment variable ${name} is not set. Set it where the gateway is started.`,
      );
    });
  }
}
