import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** An esbuild plugin. `await import()` of a bundled CommonJS package gives only `default`, unless it is named here. */
export const namedExports = (...packages) => ({
  name: 'named-exports',
  setup(build) {
    const namespace = 'named-exports';
    build.onResolve({ filter: new RegExp(`^(${packages.join('|')})$`) }, ({ kind, path }) =>
      kind === 'dynamic-import' ? { path, namespace } : undefined,
    );
    build.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: `export { default, ${Object.keys(require(path))} } from '${path}';`,
      resolveDir: import.meta.dirname,
    }));
  },
});
