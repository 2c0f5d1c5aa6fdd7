// Libraries that most starts do not use, but whose callers cannot wait for an `import()`. They go into a
// CommonJS bundle of their own, and what is imported in their place requires that at its first call.

const FILE = 'deferred.cjs';
const STAND_IN = '\0deferred ';
const FUNCTIONS = {
  ajv: 'Ajv',
  'ajv/dist/2019.js': 'Ajv2019',
  'ajv/dist/2020.js': 'Ajv2020',
  'ajv-formats': 'default',
  'zod-to-json-schema': 'zodToJsonSchema',
};

function standIn(library) {
  const name = FUNCTIONS[library];
  return `function ${name}_(...given) {
      const { ${name}: real } = require('./${FILE}')['${library}']();
      return new.target ? new real(...given) : real(...given);
    }
    module.exports = ${name === 'default' ? `${name}_` : '{}'};
    module.exports.${name} = ${name}_;`;
}

/** A plugin for the main bundle, whose chunks lie beside the deferred one. */
export const deferring = {
  name: 'deferring',
  resolveId(id) {
    if (id === `./${FILE}`) return { id, external: true };
    return Object.hasOwn(FUNCTIONS, id) ? STAND_IN + id : null;
  },
  load: (id) => (id.startsWith(STAND_IN) ? standIn(id.slice(STAND_IN.length)) : null),
};

export const deferredBundle = (folder) => ({
  input: FILE,
  plugins: [
    {
      name: 'deferred',
      resolveId: (id) => (id === FILE ? id : null),
      load: (id) =>
        id === FILE
          ? Object.keys(FUNCTIONS)
              .map((name) => `exports['${name}'] = () => require('${name}');`)
              .join('\n')
          : null,
    },
  ],
  output: { file: `${folder}/${FILE}`, format: 'cjs' },
});
