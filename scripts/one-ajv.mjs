const OWN_CODE = '//#region ../core-internal/src/validators/ajvProvider.ts';
const MODULES = {
  require_ajv: 'ajv',
  require__2019: 'ajv/dist/2019.js',
  require__2020: 'ajv/dist/2020.js',
  require_dist: 'ajv-formats',
};

/** A plugin. The MCP client and server each carry a copy of Ajv, which every start would compile. They get ours. */
export const oneAjv = {
  name: 'one-ajv',
  transform: {
    filter: { id: /@modelcontextprotocol.+ajvProvider-[\w-]+\.mjs$/ },
    handler(source, path) {
      const [copy, own] = source.split(OWN_CODE);
      const called = String(own?.match(/\brequire_\w+/g));
      if (called !== String(Object.keys(MODULES)))
        throw new Error(`The SDK has changed how it carries Ajv. Adapt scripts/one-ajv.mjs to ${path}.`);
      const rest = own.replace(/\b(require_\w+)\(\)/g, (_call, name) => `require('${MODULES[name]}')`);
      return [...copy.match(/^import .*/gm), rest].join('\n');
    },
  },
};
