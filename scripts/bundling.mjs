import { build } from 'rolldown';

/** Bundles for a Node that must start quickly. Classes, public methods and top-level functions keep their names, so that a stack trace can be read. */
export function bundle({ output, ...input }) {
  return build({
    platform: 'node',
    resolve: { mainFields: ['module', 'main'] },
    transform: { target: 'node20' },
    checks: { ineffectiveDynamicImport: false },
    ...input,
    output: { minify: { compress: false, mangle: { toplevel: false } }, comments: false, ...output },
  });
}

/** A chunk of that file and all that it imports at once. Each further file would cost a start about a millisecond. */
export const chunkOf = (name, file) => ({
  name,
  test: (id) => id.replaceAll('\\', '/').endsWith(`/${file}`),
  includeDependenciesRecursively: true,
});
