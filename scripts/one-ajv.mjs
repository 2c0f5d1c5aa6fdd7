import { readFile } from 'node:fs/promises';

const OWN_CODE = '//#region ../core-internal/src/validators/ajvProvider.ts';
const MODULES = {
  require_ajv: 'ajv',
  require__2019: 'ajv/dist/2019.js',
  require__2020: 'ajv/dist/2020.js',
  require_dist: 'ajv-formats',
};

/** Each export runs the real module only when it is first called. */
const deferred = (name) =>
  name === 'ajv-formats'
    ? `module.exports = (ajv) => require('${name}')(ajv); module.exports.default = module.exports;`
    : ['Ajv', 'Ajv2019', 'Ajv2020']
        .map(
          (kind) =>
            `exports.${kind} = function ${kind}(options) { return new (require('${name}').${kind})(options); };`,
        )
        .join('\n');

/**
 * An esbuild plugin. The MCP client and server each carry a copy of Ajv, which every start would compile and run. They get
 * ours, and that runs only once a schema is checked.
 */
export const oneAjv = {
  name: 'one-ajv',
  setup(build) {
    build.onResolve({ filter: /^ajv/ }, ({ path, importer, namespace }) => {
      const isOurs = namespace === 'file' && !/node_modules[\\/]ajv/.test(importer);
      return isOurs && Object.values(MODULES).includes(path) ? { path, namespace: 'deferred' } : undefined;
    });
    build.onLoad({ filter: /./, namespace: 'deferred' }, ({ path }) => ({
      contents: deferred(path),
      resolveDir: process.cwd(),
    }));
    build.onLoad({ filter: /@modelcontextprotocol.+ajvProvider-[\w-]+\.mjs$/ }, async ({ path }) => {
      const [copy, own] = (await readFile(path, 'utf8')).split(OWN_CODE);
      const called = String(own?.match(/\brequire_\w+/g));
      if (called !== String(Object.keys(MODULES)))
        throw new Error(`The SDK has changed how it carries Ajv. Adapt scripts/one-ajv.mjs to ${path}.`);
      const rest = own.replace(/\b(require_\w+)\(\)/g, (_call, name) => `require('${MODULES[name]}')`);
      return { contents: [...copy.match(/^import .*/gm), rest].join('\n') };
    });
  },
};
